// SPDX-License-Identifier: GPL-2.0-only
/* The owner of a stalled connection waits for that of its far end. This finds where that ends. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"

struct queue {
	struct conn_owner *first, **end;
};

/* One for each address that is out of sight, and one for all that are unknown. */
static struct conn_owner *outsider(struct conns *conns, const struct conn *conn)
{
	const u64 key = hash_bytes(conn->far_end, &conn->peer.address, sizeof(conn->peer.address));
	struct conn_owner *owner = map_get_or_add(&conns->outsiders, key, sizeof(*owner));

	if (owner && !owner->waits.leads_here)
		owner->waits.leads_here = conn;
	return owner;
}

/* Nobody else is to blame while it is stopped, or its own port is down. */
static int note_conn(struct conns *conns, const struct conn *conn)
{
	struct waits *waits = &conn->owner->waits;
	struct wait *wait;

	waits->has_moving |= conn->status == CONN_MOVING;
	waits->may_wait_unseen |= (conn->status == CONN_QUIET || conn->status == CONN_UNKNOWN) &&
				  conn->now.qp.state == QP_STATE_RTS;
	waits->has_peers |= conn->status != CONN_FAILED && conn->status != CONN_CONNECTING &&
			    (!conn->far || conn->far->owner != conn->owner);
	if (conn->status != CONN_STALLED)
		return 0;
	waits->has_port_down |= conn->port->fault != NULL;
	if (conn->port->fault || conn->owner->is_stopped)
		return 0;
	wait = array_add(conns->waits, conns->wait_count);
	if (!wait)
		return -ENOMEM;
	wait->from = conn->owner;
	wait->to = conn->far ? conn->far->owner : outsider(conns, conn);
	return wait->to ? 0 : -ENOMEM;
}

static void link_waits(struct conns *conns)
{
	for (size_t i = 0; i < conns->wait_count; i++) {
		struct wait *wait = &conns->waits[i];

		wait->from->waits.first = wait->from->waits.first ?: wait;
		wait->next_waiter = wait->to->waits.waiters;
		wait->to->waits.waiters = wait;
	}
}

/* Peers that only wait to receive leave no trace, so a stopped process needs no waiters. */
static bool is_root(const struct conn_owner *owner)
{
	const struct waits *waits = &owner->waits;

	return (waits->waiters && !waits->first) || waits->has_port_down ||
	       (owner->is_stopped && waits->has_peers && !waits->has_moving);
}

static void enqueue(struct queue *queue, struct conn_owner *owner, struct conn_owner *root,
		    u32 depth)
{
	owner->waits.root = root;
	owner->waits.depth = depth;
	*queue->end = owner;
	queue->end = &owner->waits.next_in_queue;
}

/* Each who waits for those in @queue, at any remove, gets the nearest root. */
static void spread(struct queue *queue)
{
	for (const struct conn_owner *owner = queue->first; owner;
	     owner = owner->waits.next_in_queue)
		for (const struct wait *wait = owner->waits.waiters; wait; wait = wait->next_waiter)
			if (!wait->from->waits.root)
				enqueue(queue, wait->from, owner->waits.root,
					owner->waits.depth + 1);
}

static void enqueue_if_root(struct queue *queue, struct conn_owner *owner)
{
	if (!owner->waits.root && is_root(owner))
		enqueue(queue, owner, owner, 0);
}

static void spread_from_roots(struct conns *conns)
{
	struct queue queue = { .end = &queue.first };

	for (size_t i = 0; i < conns->count; i++)
		enqueue_if_root(&queue, conns->list[i]->owner);
	array_for_each(wait, conns->waits, conns->wait_count)
		enqueue_if_root(&queue, wait->to);
	spread(&queue);
}

/* All that @owner waits for have no root either, so its way must come round. */
static void spread_from_cycle(struct conn_owner *owner)
{
	struct queue queue = { .end = &queue.first };
	struct conn_owner *member;

	for (; !owner->waits.is_visited; owner = owner->waits.first->to)
		owner->waits.is_visited = true;
	for (member = owner; !member->waits.is_in_cycle; member = member->waits.first->to) {
		member->waits.is_in_cycle = true;
		enqueue(&queue, member, owner, 0);
	}
	spread(&queue);
}

static int follow_waits(struct conns *conns)
{
	int err = 0;

	map_clear(&conns->outsiders, free);
	conns->wait_count = 0;
	for (size_t i = 0; i < conns->count; i++)
		conns->list[i]->owner->waits = (struct waits){};
	for (size_t i = 0; i < conns->count && !err; i++)
		err = note_conn(conns, conns->list[i]);
	if (err)
		return err;
	link_waits(conns);
	spread_from_roots(conns);
	array_for_each(wait, conns->waits, conns->wait_count)
		if (!wait->from->waits.root)
			spread_from_cycle(wait->from);
	return 0;
}

bool conn_owner_is_end(const struct conn_owner *owner)
{
	return owner->waits.root && !owner->waits.depth;
}

bool conn_owner_is_culprit(const struct conn_owner *owner)
{
	const struct waits *waits = &owner->waits;

	return conn_owner_is_end(owner) && (!waits->may_wait_unseen || waits->is_in_cycle ||
					    waits->has_port_down || owner->is_stopped);
}

/* Culprits, then the stalled by their distance from those, then the failed, then the rest. */
static u64 urgency(const struct conn *conn)
{
	if (conn_owner_is_end(conn->owner) || conn->status == CONN_STALLED)
		return conn->owner->waits.depth * 2ULL + (conn->status != CONN_STALLED);
	return conn->status == CONN_FAILED ? UINT64_MAX - 1 : UINT64_MAX;
}

static int compare_conns(const void *left, const void *right)
{
	const struct conn *a = *(const struct conn *const *)left,
			  *b = *(const struct conn *const *)right;
	const struct conn_device *first = a->port->device, *second = b->port->device;
	int order = compare_u64(urgency(a), urgency(b));

	order = order ?: compare_u64(first->host->number, second->host->number);
	return order ?: compare_u64(first->index, second->index) ?: compare_u64(a->lqpn, b->lqpn);
}

static int list_device(struct conns *conns, const struct conn_device *device)
{
	struct conn *conn, **slot;

	map_for_each(conn, &device->conns) {
		slot = array_add(conns->list, conns->count);
		if (!slot)
			return -ENOMEM;
		*slot = conn;
	}
	return 0;
}

static void sort(struct conns *conns)
{
	if (conns->count)
		qsort(conns->list, conns->count, sizeof(*conns->list), compare_conns);
}

int conns_join(struct conns *conns)
{
	const struct conn_device *device;
	int err = 0;

	conns->count = 0;
	for (const struct conn_host *host = conns->hosts; host; host = host->next)
		map_for_each(device, &host->devices)
			err = err ?: list_device(conns, device);
	err = err ?: conns_pair(conns);
	for (size_t i = 0; i < conns->count && !err; i++)
		conns->list[i]->status = conn_judge(conns->list[i]);
	err = err ?: follow_waits(conns);
	if (!err)
		sort(conns);
	return err;
}
