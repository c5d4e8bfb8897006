/* SPDX-License-Identifier: GPL-2.0-only */
/* Objects that the data path finds by number. Process context only. */
#ifndef RDMA_SIM_TABLE_H
#define RDMA_SIM_TABLE_H

#include <linux/atomic.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>
#include <linux/xarray.h>

struct sim_table {
	struct xarray xa;
	struct xa_limit limit;
	u32 next;
};

/*
 * ib_core frees an object as soon as its destroy verb returns, so the last user
 * cannot be the one to free it. Instead, removal waits for the users to leave.
 */
struct sim_entry {
	u32 index;
	atomic_t users;
};

/* Set in @users once anybody has waited. Until then, the data path saves itself the wake-up. */
#define SIM_ENTRY_AWAITED (1 << 30)

void sim_table_init(struct sim_table *table, u32 first, u32 last);
void sim_table_destroy(struct sim_table *table);
int sim_table_add(struct sim_table *table, struct sim_entry *entry);
int sim_table_add_at(struct sim_table *table, struct sim_entry *entry, u32 index);
void sim_table_remove(struct sim_table *table, struct sim_entry *entry);
struct sim_entry *sim_table_get(struct sim_table *table, u32 index);
bool sim_table_hold(struct sim_table *table, struct sim_entry *entry);

/* The caller holds whatever keeps the entry from being removed. */
static inline void sim_entry_get(struct sim_entry *entry)
{
	atomic_inc(&entry->users);
}

static inline void sim_entry_put(struct sim_entry *entry)
{
	/* The wake-up uses only the address, so the entry may be gone by then. */
	if (atomic_dec_return(&entry->users) == SIM_ENTRY_AWAITED)
		wake_up_var(entry);
}

/* If it is not, its last user will wake those who wait on its address. */
static inline bool sim_entry_is_idle(struct sim_entry *entry)
{
	/* Pairs with the last user's decrement: what it did to the object is done. */
	return !(atomic_fetch_or(SIM_ENTRY_AWAITED, &entry->users) & ~SIM_ENTRY_AWAITED);
}

static inline void sim_entry_wait(struct sim_entry *entry)
{
	wait_var_event(entry, sim_entry_is_idle(entry));
}

#endif
