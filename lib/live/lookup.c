// SPDX-License-Identifier: GPL-2.0-only
/* The part of a walk that asks for objects by id. */
#include "base/error.h"
#include "lib/live/walk.h"

/* How far to search for the objects behind one that is too large. */
#define MAX_MISSES 65536

static int ask_on_port(struct walk *walk, struct lookup *lookups, size_t count)
{
	const struct object_table *table = walk->question->table;
	const int err = walk->lookups ? 0 : netlink_open(&walk->lookups, NETLINK_RDMA);
	struct request request;

	table_request(&request, table, walk->question->device,
		      table->has_port ? walk->port : PORT_ANY);
	return err ?: netlink_look_up(walk->lookups, &request, table->id_attr, lookups, count);
}

static bool any_is_elsewhere(const struct lookup *lookups, size_t count)
{
	while (count && lookups[count - 1].error != EAGAIN)
		count--;
	return count;
}

/* The kernel answers only on the right port. Neighbours tend to share theirs. */
static int ask(struct walk *walk, struct lookup *lookups, size_t count)
{
	const u32 ports = walk->question->device->port_count;
	int err;

	for (size_t i = 0; i < count; i++)
		lookups[i] = (struct lookup){ walk->next + i, EAGAIN };
	err = ask_on_port(walk, lookups, count);
	for (u32 tried = 1; !err && tried < ports && any_is_elsewhere(lookups, count); tried++) {
		walk->port = walk->port % ports + 1;
		err = ask_on_port(walk, lookups, count);
	}
	return err;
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
	case EAGAIN: /* it has no port */
	case EMSGSIZE:
		return WALK_BLOCKED;
	default:
		return walk_refused(walk, lookup->id,
				    error_set(lookup->error, "%s", strerror(lookup->error)));
	}
	walk->next = lookup->id + 1ULL;
	return err;
}

static int look_up_batch(struct walk *walk, size_t count)
{
	struct lookup lookups[NETLINK_BATCH_SIZE];
	int result = ask(walk, lookups, count);

	for (size_t i = 0; i < count && !result; i++)
		result = settle(walk, &lookups[i]);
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
