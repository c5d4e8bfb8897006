// SPDX-License-Identifier: GPL-2.0-only
/*
 * An exact listing from an inexact dump.
 *
 * Every id below walk->next is settled: its object was visited, or there was
 * none. A datagram settles the stretch that it covers (see cursor.h). A gap
 * before a datagram may hide objects that the kernel skipped, so it is settled
 * by asking for each id, or if it is wide, by a second dump that breaks its
 * datagrams elsewhere.
 *
 * A dump also costs the square of the table's size, since the kernel counts its
 * way back to the position for each datagram. Where ids are dense and many, we
 * leave the dump and ask by id.
 */
#include "base/error.h"
#include "lib/live/walk.h"

/* Instructions in the kernel, measured on Linux 6.12; only their ratios matter. */
#define COST_SKIP 260	 /* passing one object on the way to a dump's position */
#define COST_RECORD 2000 /* one record in a dump */
#define COST_HIT 7000	 /* a look-up that finds its object */
#define COST_MISS 5000

/*
 * The way back to a position is walked under a spinlock that applications need
 * too. From this many objects on, that outweighs the dump's small lead on dense ids.
 */
#define LONG_TABLE 8192

#define NARROW_GAP 256
#define MAX_ATTEMPTS 8 /* at one gap */
#define MAX_DUMPS 128

static bool is_driver_qp(const struct walk *walk, struct span attrs)
{
	return walk->question->table->command == RDMA_NLDEV_CMD_RES_QP_GET &&
	       span_number(attrs, RDMA_NLDEV_ATTR_RES_TYPE, 0) == QP_TYPE_DRIVER;
}

int walk_refused(const struct walk *walk, u64 id, int err)
{
	const struct device *device = walk->question->device;
	const char *kind = walk_noun(walk), *since = walk->question->table->since;

	err = unless_gone(device, err);
	/* With the device still there, that is how a kernel answers an unknown command. */
	if (err == -EINVAL && since && !walk->found)
		return error_set(EOPNOTSUPP,
				 "this kernel cannot list %s objects (Linux %s added that)", kind,
				 since);
	if (id == ID_END)
		return as_refusal(err, "cannot list the %s objects of %s", kind, device->name);
	return as_refusal(err, "cannot read %s %llu of %s", kind, id, device->name);
}

static int take(struct walk *walk, struct span attrs, bool is_from_dump)
{
	const u64 id = object_table_id(walk->question->table, attrs);

	if (id < walk->next || id >= ID_END)
		return 0;
	walk->next = id + 1;

	/* A look-up finds what a dump hides, but older kernels hide nothing. */
	if (!walk->shows_driver_qps && is_driver_qp(walk, attrs)) {
		if (!is_from_dump)
			return 0;
		walk->shows_driver_qps = true;
	}
	walk->found++;
	return walk->take(attrs, walk->context);
}

int walk_take(struct walk *walk, struct span attrs)
{
	return take(walk, attrs, false);
}

static int take_datagram(struct walk *walk, const struct cursor *cursor)
{
	struct span entries = cursor->entries;
	const struct nlattr *entry;
	int err = 0;

	while (!err && (entry = span_next(&entries)))
		err = take(walk, attr_payload(entry), true);
	walk->next = max_u64(walk->next, cursor->to);
	return err;
}

/* Take the rest by id if that is cheaper, judging by the datagram just taken. */
static int take_shortcut(struct walk *walk, const struct cursor *cursor)
{
	const u64 total = min_u64(walk->expected, walk->qp_count);
	double left, per_datagram, misses_per_hit, by_dump, by_id;
	u64 affordable, end;
	int result;

	/* The first datagram says nothing of how dense the ids are. */
	if (total == VALUE_UNKNOWN || walk->found >= total || walk_is_done(walk) ||
	    !cursor->position)
		return 0;
	left = total - walk->found;
	per_datagram = (double)NETLINK_DUMP_SIZE * cursor->count / cursor->entries.length;
	by_dump = left * (COST_RECORD + COST_SKIP * (cursor->position + left / 2) / per_datagram);
	misses_per_hit = (double)(cursor->to - cursor->from) / cursor->count - 1;
	by_id = left * (COST_HIT + COST_MISS * misses_per_hit);
	if (total >= LONG_TABLE)
		by_dump += left * COST_HIT;
	if (by_id >= by_dump)
		return 0;

	/* The ids may thin out further on: spend no more than the dump would cost. */
	affordable = by_dump / COST_MISS < ID_END ? (u64)(by_dump / COST_MISS) : ID_END;
	end = min_u64(walk->end, walk->next + affordable);
	result = walk->qp_count == VALUE_UNKNOWN ? walk_look_up(walk, end, affordable / 4) :
						   walk_look_up_qps(walk, end, affordable / 4);
	return result < 0 ? result : 0;
}

static int start_dump(struct walk *walk)
{
	return cursor_start(&walk->cursors[walk->active], walk->question, walk->dumps++);
}

/*
 * No datagram spans a gap if the kernel is short of memory, or if it lies at the
 * end of a table whose records may have any size. Then we trust new dumps that
 * find it after as many records. Small datagrams always break at the same place,
 * where two dumps can lose the same object, so they need a third.
 */
static bool gap_is_confirmed(struct walk *walk, const struct cursor *this,
			     const struct cursor *other)
{
	if (walk->is_fresh && this->from == other->from && this->position == other->position)
		walk->agreements++;
	else
		walk->agreements = 0;
	return walk->agreements >= (walk->question->table->has_qp_list ? 1 : 2);
}

/* The active cursor has left a gap at walk->next. Let the other one try. */
static int change_cursor(struct walk *walk)
{
	const struct cursor *this = &walk->cursors[walk->active];
	const struct cursor *other = &walk->cursors[!walk->active];

	if (walk->stalled_at != walk->next) {
		walk->stalled_at = walk->next;
		walk->attempts = 0;
		walk->is_fresh = false;
	}
	if (gap_is_confirmed(walk, this, other)) {
		walk->next = this->from;
		return 0;
	}
	if (walk->attempts == MAX_ATTEMPTS || walk->dumps == MAX_DUMPS) {
		walk->is_uncertain = true;
		walk->next = this->from;
		return 0;
	}
	walk->active = !walk->active;
	walk->is_fresh = walk->attempts++ || !other->netlink;
	return walk->is_fresh ? start_dump(walk) : 0;
}

static int settle_gap(struct walk *walk, const struct cursor *cursor)
{
	const u64 end = min_u64(cursor->from, walk->end);
	const u64 affordable = max_u64(NARROW_GAP, cursor->position * COST_SKIP / COST_MISS);
	int result = WALK_BLOCKED;

	if (end - walk->next <= affordable)
		result = walk_look_up(walk, end, UINT64_MAX);
	return result == WALK_BLOCKED ? change_cursor(walk) : result;
}

static int step(struct walk *walk)
{
	struct cursor *cursor = &walk->cursors[walk->active];
	const int err = cursor_seek(cursor, walk->next);

	if (err)
		return err == -EMSGSIZE ? walk_past_oversized(walk) :
					  walk_refused(walk, ID_END, err);
	if (cursor->from > walk->next)
		return settle_gap(walk, cursor);
	return take_datagram(walk, cursor) ?: take_shortcut(walk, cursor);
}

static int run(struct walk *walk)
{
	int err;

	if (walk->next < walk->end && walk->end - walk->next <= NARROW_GAP) {
		err = walk_look_up(walk, walk->end, UINT64_MAX);
		if (err != WALK_BLOCKED)
			return err;
	}
	if (walk_is_done(walk))
		return 0;
	walk->qp_count = walk_count_qps(walk);
	err = start_dump(walk);
	while (!err && !walk_is_done(walk))
		err = step(walk);
	return err;
}

int walk_table(const struct question *question, answer_fn *take_object, void *context)
{
	struct walk walk = {
		.question = question,
		.take = take_object,
		.context = context,
		.next = question->ids.first,
		.end = min_u64(question->ids.last, ID_END - 1) + 1,
		.expected = question->table->has_serial_ids ? question->expected : VALUE_UNKNOWN,
		.port = 1,
		.stalled_at = ID_END,
		.shows_driver_qps = question->with_driver_qps,
	};
	const int err = run(&walk);

	cursor_stop(&walk.cursors[0]);
	cursor_stop(&walk.cursors[1]);
	netlink_close(walk.lookups);
	return err ?: walk.is_uncertain ? error_set(EAGAIN, "the objects change too fast") : 0;
}
