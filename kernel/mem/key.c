// SPDX-License-Identifier: GPL-2.0-only
/* Keys: the one place that decides whether memory may be touched. */
#include <linux/random.h>

#include "mem/mem.h"

static struct sim_table *table_of(const struct ib_pd *pd)
{
	return &to_sim_device(pd->device)->keys;
}

static bool is_window(const struct sim_key *key)
{
	return key->kind == SIM_KEY_WINDOW_1 || key->kind == SIM_KEY_WINDOW_2;
}

/* Finds by index alone. The caller holds the table's lock. */
struct sim_key *sim_key_find(const struct ib_pd *pd, u32 value)
{
	struct sim_entry *entry = xa_load(sim_keys_of(pd), value >> SIM_KEY_TAG_BITS);
	struct sim_key *key;

	if (!entry)
		return NULL;
	key = container_of(entry, struct sim_key, entry);
	return key->pd == pd ? key : NULL;
}

/* Lets no new transfer in. The caller holds the table's lock. */
void sim_key_shut(struct sim_key *key)
{
	if (key->valid && is_window(key))
		key->mr->key.windows--;
	key->valid = false;
}

/* The caller holds the table's lock. */
bool sim_key_allows(const struct sim_key *key, const struct sim_grant *wanted)
{
	const struct sim_grant *grant = &key->grant;

	return key->valid && !READ_ONCE(key->mr->revoked) && grant->key == wanted->key &&
	       (grant->access & wanted->access) == wanted->access && wanted->iova >= grant->iova &&
	       wanted->length <= grant->length &&
	       wanted->iova - grant->iova <= grant->length - wanted->length;
}

/* Chooses the value, in grant.key. The key opens nothing yet. */
int sim_key_add(struct sim_key *key, bool user)
{
	struct sim_table *table = table_of(key->pd);
	u8 tag = get_random_u8();
	int err;

	err = sim_ticket_take(&key->ticket, key->pd->device,
			      is_window(key) ? SIM_OBJECT_MW : SIM_OBJECT_MR, user);
	if (!err)
		err = sim_table_add(table, &key->entry);
	if (err) {
		sim_ticket_return(&key->ticket);
		return err;
	}
	xa_lock(&table->xa);
	key->grant.key = key->entry.index << SIM_KEY_TAG_BITS | tag;
	xa_unlock(&table->xa);
	sim_dbg(key->pd, "%s %#x: created\n", is_window(key) ? "mw" : "mr", key->entry.index);
	return 0;
}

/* On return, no transfer touches the memory through this key. */
void sim_key_remove(struct sim_key *key)
{
	struct sim_table *table = table_of(key->pd);

	sim_dbg(key->pd, "%s %#x: destroyed\n", is_window(key) ? "mw" : "mr", key->entry.index);
	/* Without a PD it cannot be found, so no work request can bind it again. */
	xa_lock(&table->xa);
	sim_key_shut(key);
	key->pd = NULL;
	xa_unlock(&table->xa);
	sim_table_remove(table, &key->entry);
	sim_ticket_return(&key->ticket);
}

void sim_key_open(struct sim_key *key, const struct ib_pd *pd, const struct sim_grant *grant)
{
	struct xarray *keys = sim_keys_of(pd);

	xa_lock(keys);
	key->pd = pd;
	key->grant = *grant;
	key->valid = true;
	xa_unlock(keys);
}

/* For a region's owner. Waits for the transfers that are under way. */
int sim_key_close(struct sim_key *key)
{
	struct xarray *keys = sim_keys_of(key->pd);
	bool busy;

	xa_lock(keys);
	busy = key->windows;
	if (!busy)
		sim_key_shut(key);
	xa_unlock(keys);
	if (busy)
		return -EBUSY;
	sim_entry_wait(&key->entry);
	return 0;
}

/* A window is no local key, and one of type 2 serves only the QP that bound it. */
static bool serves(const struct sim_key *key, const struct sim_buf *buf)
{
	if (key->kind == SIM_KEY_WINDOW_2 && key->qpn != buf->qpn)
		return false;
	return !is_window(key) || buf->access & SIM_REMOTE_ACCESS;
}

/* Fills @hold, until sim_key_put(), if @range's key allows what @buf needs to all of it. */
bool sim_key_get(const struct sim_buf *buf, const struct ib_sge *range, struct sim_hold *hold)
{
	struct xarray *keys = sim_keys_of(buf->pd);
	struct sim_grant wanted = {
		.iova = range->addr,
		.length = range->length,
		.key = range->lkey,
		.access = buf->access,
	};
	struct sim_key *key;
	bool allowed;

	xa_lock(keys);
	key = sim_key_find(buf->pd, range->lkey);
	allowed = key && sim_key_allows(key, &wanted) && serves(key, buf);
	if (allowed) {
		*hold = (struct sim_hold){ key, key->mr, range->addr + key->shift };
		sim_entry_get(&key->entry);
		if (is_window(key))
			sim_entry_get(&key->mr->key.entry);
	}
	xa_unlock(keys);
	if (!allowed)
		sim_dbg(buf->pd, "mr %#x: refused access %#x to %u bytes\n",
			range->lkey >> SIM_KEY_TAG_BITS, buf->access, range->length);
	return allowed;
}

/* Does nothing if @hold is empty. */
void sim_key_put(struct sim_hold *hold)
{
	if (!hold->key)
		return;
	if (is_window(hold->key))
		sim_entry_put(&hold->mr->key.entry);
	sim_entry_put(&hold->key->entry);
	*hold = (struct sim_hold){};
}

/* For a work request: only a fast-registration key that is not valid takes a new grant. */
bool sim_key_validate(const struct ib_pd *pd, const struct sim_grant *grant)
{
	struct xarray *keys = sim_keys_of(pd);
	struct sim_key *key;
	bool allowed;

	xa_lock(keys);
	key = sim_key_find(pd, grant->key);
	allowed = key && key->kind == SIM_KEY_FAST_REG && !key->valid;
	if (allowed) {
		key->grant = *grant;
		key->valid = true;
	}
	xa_unlock(keys);
	return allowed;
}

/*
 * Looks the key up afresh, because the waiter holds nothing that keeps it alive,
 * and in any PD, because one that is being removed has users but no PD.
 */
static struct sim_entry *find_draining(struct xarray *keys, u32 value)
{
	struct sim_entry *entry;

	xa_lock(keys);
	entry = xa_load(keys, value >> SIM_KEY_TAG_BITS);
	if (entry &&
	    (container_of(entry, struct sim_key, entry)->valid || sim_entry_is_idle(entry)))
		entry = NULL;
	xa_unlock(keys);
	return entry;
}

/* Waits for the transfers that were under way when the key was shut. */
void sim_key_drain(const struct ib_pd *pd, u32 value)
{
	struct xarray *keys = sim_keys_of(pd);
	struct sim_entry *entry = find_draining(keys, value);

	if (entry)
		wait_var_event(entry, find_draining(keys, value) != entry);
}

/* For a work request. Waits for the transfers that are under way. */
bool sim_key_invalidate(const struct ib_pd *pd, u32 value)
{
	struct xarray *keys = sim_keys_of(pd);
	struct sim_key *key;
	bool allowed;

	xa_lock(keys);
	key = sim_key_find(pd, value);
	allowed = key && (key->kind == SIM_KEY_FAST_REG || key->kind == SIM_KEY_WINDOW_2) &&
		  (!key->valid || key->grant.key == value);
	if (allowed)
		sim_key_shut(key);
	xa_unlock(keys);

	if (allowed)
		sim_key_drain(pd, value);
	return allowed;
}
