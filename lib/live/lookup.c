// SPDX-License-Identifier: GPL-2.0-only
/* The part of a walk that asks for objects by id. */
#include "base/error.h"
#include "lib/live/walk.h"

/* How far to search for the objects behind one that is too large. */
#define MAX_MISSES 65536

static int ask(struct walk *walk, u32 port, struct lookup *lookups, size_t count)
{
	const struct object_table *table = walk->question->table;
	const int err = walk->lookups ? 0 : netlink_open(&walk->lookups, NETLINK_RDMA);
	struct request request;

	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		lookups[i].id = walk->next + i;
	table_request(&request, table, walk->question->device, table->has_port ? port : PORT_ANY);
	return netlink_look_up(walk->lookups, &request, table->id_attr, lookups, count);
}

static int settle(struct walk *walk, const struct lookup *lookup)
{
	int err = 0;

	switch (lookup->error) {
	case 0:
		walk->misses = 0;
		err = walk_take(walk, lookup->reply);
		break;
	case ENOENT:
		walk->misses++;
		break;
	case EAGAIN: /* on another port, or on none */
	case EMSGSIZE:
		return WALK_BLOCKED;
	default:
		return walk_refused(walk, lookup->id,
				    error_set(lookup->error, "%s", strerror(lookup->error)));
	}
	walk->next = lookup->id + 1ULL;
	return err;
}

static int try_other_ports(struct walk *walk, struct lookup *lookup)
{
	int err = 0;

	for (u32 port = 2;
	     port <= walk->question->device->port_count && !err && lookup->error == EAGAIN; port++)
		err = ask(walk, port, lookup, 1);
	return err ?: settle(walk, lookup);
}

static int look_up_batch(struct walk *walk, size_t count)
{
	struct lookup lookups[NETLINK_BATCH_SIZE];
	int result = ask(walk, 1, lookups, count);

	for (size_t i = 0; i < count && !result; i++) {
		/* Asking again overwrites the replies, so the batch ends there. */
		if (lookups[i].error == EAGAIN)
			return try_other_ports(walk, &lookups[i]);
		result = settle(walk, &lookups[i]);
	}
	return result;
}

int walk_look_up(struct walk *walk, u64 end, u64 max_misses)
{
	int result = 0;

	walk->misses = 0;
	while (!result && walk->next < end && walk->misses < max_misses && !walk_is_done(walk))
		result = look_up_batch(walk, min_u64(end - walk->next, NETLINK_BATCH_SIZE));
	return result;
}

/* Its id is all that can be known of it. */
static int take_oversized(struct walk *walk)
{
	struct request stub;

	warning("%s %llu of %s has more QPs than the kernel can report; only its number is known",
		walk_noun(walk), walk->next, walk->question->device->name);
	request_init(&stub, 0);
	request_put_u32(&stub, walk->question->table->id_attr, walk->next);
	return walk_take(walk, message_payload(&stub.header));
}

int walk_past_oversized(struct walk *walk)
{
	int result;

	while ((result = walk_look_up(walk, walk->end, MAX_MISSES)) == WALK_BLOCKED) {
		result = take_oversized(walk);
		if (result)
			return result;
	}
	if (!result && !walk_is_done(walk))
		warning("that record also hides any %s of %s with a number above %llu",
			walk_noun(walk), walk->question->device->name, walk->next - 1);
	walk->next = walk->end;
	return result;
}
