// SPDX-License-Identifier: GPL-2.0-only
/* Keys: the one place that decides whether memory may be touched. */
#include <linux/random.h>

#include "mem.h"

#define TAG_BITS 8

static struct sim_table *table_of(const struct ib_pd *pd)
{
	return &to_sim_device(pd->device)->keys;
}

/* Finds by index alone. The caller holds the table's lock. */
static struct sim_key *find_key(const struct ib_pd *pd, u32 value)
{
	struct sim_entry *entry = xa_load(&table_of(pd)->xa, value >> TAG_BITS);
	struct sim_key *key;

	if (!entry)
		return NULL;
	key = container_of(entry, struct sim_key, entry);
	return key->pd == pd ? key : NULL;
}

/* Chooses the value, in grant.key. The key opens nothing yet. */
int sim_key_add(struct sim_key *key)
{
	struct sim_table *table = table_of(key->pd);
	u8 tag = get_random_u8();
	int err;

	err = sim_table_add(table, &key->entry);
	if (err)
		return err;
	xa_lock(&table->xa);
	key->grant.key = key->entry.index << TAG_BITS | tag;
	xa_unlock(&table->xa);
	return 0;
}

/* On return, no transfer touches the memory through this key. */
void sim_key_remove(struct sim_key *key)
{
	sim_table_remove(table_of(key->pd), &key->entry);
}

void sim_key_grant(struct sim_key *key, const struct sim_grant *grant)
{
	struct sim_table *table = table_of(key->pd);

	xa_lock(&table->xa);
	key->grant = *grant;
	key->valid = true;
	xa_unlock(&table->xa);
}

static bool covers(const struct sim_grant *grant, const struct ib_sge *range, u32 access)
{
	return grant->key == range->lkey && (grant->access & access) == access &&
	       range->addr >= grant->iova && range->length <= grant->length &&
	       range->addr - grant->iova <= grant->length - range->length;
}

/* Returns the key, in use until sim_key_put(), if it allows @access to all of @range. */
struct sim_key *sim_key_get(const struct ib_pd *pd, const struct ib_sge *range, u32 access)
{
	struct sim_table *table = table_of(pd);
	struct sim_key *key;

	xa_lock(&table->xa);
	key = find_key(pd, range->lkey);
	if (key && key->valid && covers(&key->grant, range, access))
		atomic_inc(&key->entry.users);
	else
		key = NULL;
	xa_unlock(&table->xa);
	return key;
}

/* For a work request: only a revocable key that is not valid takes a new grant. */
bool sim_key_validate(const struct ib_pd *pd, const struct sim_grant *grant)
{
	struct sim_table *table = table_of(pd);
	struct sim_key *key;
	bool allowed;

	xa_lock(&table->xa);
	key = find_key(pd, grant->key);
	allowed = key && key->revocable && !key->valid;
	if (allowed) {
		key->grant = *grant;
		key->valid = true;
	}
	xa_unlock(&table->xa);
	return allowed;
}

/* Looks the key up afresh, because the waiter holds nothing that keeps it alive. */
static bool is_draining(const struct ib_pd *pd, u32 value)
{
	struct sim_table *table = table_of(pd);
	const struct sim_key *key;
	bool draining;

	xa_lock(&table->xa);
	key = find_key(pd, value);
	draining = key && !key->valid && atomic_read_acquire(&key->entry.users);
	xa_unlock(&table->xa);
	return draining;
}

/* For a work request. Waits for the transfers that are under way. */
bool sim_key_invalidate(const struct ib_pd *pd, u32 value)
{
	struct sim_table *table = table_of(pd);
	struct sim_key *key;
	bool allowed;

	xa_lock(&table->xa);
	key = find_key(pd, value);
	allowed = key && key->revocable && (!key->valid || key->grant.key == value);
	if (allowed)
		key->valid = false;
	xa_unlock(&table->xa);

	if (allowed)
		wait_var_event(&key->entry, !is_draining(pd, value));
	return allowed;
}
