// SPDX-License-Identifier: GPL-2.0-only
/* Objects that the data path finds by number. */
#include "base/table.h"

void sim_table_init(struct sim_table *table, u32 first, u32 last)
{
	xa_init_flags(&table->xa, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->limit = XA_LIMIT(first, last);
}

void sim_table_destroy(struct sim_table *table)
{
	WARN_ON(!xa_empty(&table->xa));
	xa_destroy(&table->xa);
}

/* Numbers go round, so that a stale one is unlikely to name a new object. */
int sim_table_add(struct sim_table *table, struct sim_entry *entry)
{
	int err = xa_alloc_cyclic(&table->xa, &entry->index, entry, table->limit, &table->next,
				  GFP_KERNEL);

	if (err == -EBUSY)
		return -ENOSPC;
	return min(err, 0);
}

int sim_table_add_at(struct sim_table *table, struct sim_entry *entry, u32 index)
{
	entry->index = index;
	return xa_insert(&table->xa, index, entry, GFP_KERNEL);
}

void sim_table_remove(struct sim_table *table, struct sim_entry *entry)
{
	xa_erase(&table->xa, entry->index);
	sim_entry_wait(entry);
}

/* Takes the lock because RCU would cost every destroy verb a grace period. */
struct sim_entry *sim_table_get(struct sim_table *table, u32 index)
{
	struct sim_entry *entry;

	xa_lock(&table->xa);
	entry = xa_load(&table->xa, index);
	if (entry)
		sim_entry_get(entry);
	xa_unlock(&table->xa);
	return entry;
}

/* For a caller that has the entry already. Returns false if it has been removed. */
bool sim_table_hold(struct sim_table *table, struct sim_entry *entry)
{
	struct sim_entry *found = sim_table_get(table, entry->index);

	if (found && found != entry)
		sim_entry_put(found);
	return found == entry;
}
