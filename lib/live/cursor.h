/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One dump of a device's objects, a datagram at a time.
 *
 * The kernel fills a datagram in one pass over its table, in order of id, so a
 * datagram proves that no lasting object lies between its records. Between two
 * datagrams it resumes by position, and there nothing is proved.
 */
#ifndef LIB_LIVE_CURSOR_H
#define LIB_LIVE_CURSOR_H

#include "lib/live/sources.h"

struct cursor {
	struct netlink *netlink; /* NULL until started */
	const struct object_table *table;
	size_t room;	 /* to offer at the next read */
	size_t capacity; /* of the datagram which that read returns */

	/* The current datagram has every lasting object with an id in [from, to). */
	u64 from, to;
	struct span entries;
	size_t count;
	size_t position; /* records that came before it */
	bool has_spare_room;
};

/* Dumps with different @variant numbers break their datagrams at different places. */
int cursor_start(struct cursor *cursor, const struct question *question, unsigned int variant);
/*
 * Read on until a datagram reaches past @id. Returns -EMSGSIZE at a record that
 * no datagram can hold, and that the dump therefore cannot pass.
 */
int cursor_seek(struct cursor *cursor, u64 id);
void cursor_stop(struct cursor *cursor);

#endif
