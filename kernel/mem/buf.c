// SPDX-License-Identifier: GPL-2.0-only
/* Moving bytes between buffers, whatever kind of memory lies behind them. May sleep. */
#include <linux/sizes.h>

#include "mem/mem.h"

#define RESCHED_BYTES SZ_256K

/* A position in a buffer. It holds at most one key and one span. */
struct cursor {
	const struct sim_buf *buf;
	struct sim_progress *progress;
	bool write;
	u32 index;  /* of the current SGE */
	u64 offset; /* in that SGE, or in buf->data */
	struct sim_hold hold;
	struct sim_span span;
};

/* Moves on to the SGE that holds the position, and takes its key. */
static const struct ib_sge *seek(struct cursor *cursor)
{
	const struct sim_buf *buf = cursor->buf;

	for (; cursor->index < buf->num_sge; cursor->index++) {
		const struct ib_sge *sge = &buf->sge[cursor->index];

		if (cursor->offset < sge->length) {
			bool held = cursor->hold.key || sim_key_get(buf, sge, &cursor->hold);

			return held ? sge : NULL;
		}
		cursor->offset -= sge->length;
		sim_key_put(&cursor->hold);
	}
	return NULL;
}

static void note_absence(const struct cursor *cursor)
{
	struct sim_progress *progress = cursor->progress;
	u64 step = 2ULL * progress->done + cursor->write;

	progress->absent = true;
	if (!progress->stalled_since || step > progress->stalled_at) {
		progress->stalled_at = step;
		progress->stalled_since = ktime_get();
	}
}

/* Returns how many bytes can be reached at span.addr until unmap(); 0 on a fault. */
static size_t map(struct cursor *cursor, size_t wanted)
{
	const struct sim_buf *buf = cursor->buf;
	const struct ib_sge *sge;
	struct sim_mr *mr;
	int err;

	if (buf->data) {
		cursor->span.addr = buf->data + cursor->offset;
		return buf->length - cursor->offset;
	}
	sge = seek(cursor);
	if (!sge)
		return 0;
	mr = cursor->hold.mr;
	wanted = min_t(u64, wanted, sge->length - cursor->offset);
	cursor->span.length = wanted;
	err = mr->backing->map(mr, cursor->hold.iova + cursor->offset, cursor->write,
			       &cursor->span);
	if (err == -EAGAIN)
		note_absence(cursor);
	return err ? 0 : min(cursor->span.length, wanted);
}

static void unmap(struct cursor *cursor, size_t used)
{
	struct sim_mr *mr = cursor->hold.mr;

	if (mr && mr->backing->unmap)
		mr->backing->unmap(mr, &cursor->span, cursor->write && used);
	cursor->offset += used;
}

static bool is_revoked(const struct cursor *cursor)
{
	return cursor->hold.mr && READ_ONCE(cursor->hold.mr->revoked);
}

static enum sim_copy_fault copy_mapped(const struct cursor *to, const struct cursor *from,
				       size_t length)
{
	enum sim_copy_fault fault = SIM_COPY_OK;

	rcu_read_lock();
	if (is_revoked(from))
		fault = SIM_COPY_BAD_SOURCE;
	else if (is_revoked(to))
		fault = SIM_COPY_BAD_DEST;
	else
		memcpy(to->span.addr, from->span.addr, length);
	rcu_read_unlock();
	return fault;
}

static enum sim_copy_fault copy_spans(struct cursor *to, struct cursor *from, size_t length)
{
	size_t since_resched = 0;

	while (length) {
		size_t readable, writable, step;
		enum sim_copy_fault fault;

		readable = map(from, length);
		if (!readable)
			return SIM_COPY_BAD_SOURCE;
		writable = map(to, length);
		if (!writable) {
			unmap(from, 0);
			return SIM_COPY_BAD_DEST;
		}
		step = min3(readable, writable, length);
		fault = copy_mapped(to, from, step);
		unmap(to, step);
		unmap(from, step);
		if (fault != SIM_COPY_OK)
			return fault;

		length -= step;
		to->progress->done += step;
		since_resched += step;
		if (since_resched >= RESCHED_BYTES) {
			since_resched = 0;
			cond_resched();
		}
	}
	return SIM_COPY_OK;
}

/* Copies the first @length bytes of @source to @offset in @dest, less those that are done. */
enum sim_copy_fault sim_buf_copy(const struct sim_buf *dest, u32 offset,
				 const struct sim_buf *source, u32 length,
				 struct sim_progress *progress)
{
	/* A process may have rewritten the request since the last attempt. */
	u32 done = min(progress->done, length);
	struct cursor to = { dest, progress, .write = true, .offset = offset + done };
	struct cursor from = { source, progress, .offset = done };
	enum sim_copy_fault fault = copy_spans(&to, &from, length - done);

	sim_key_put(&to.hold);
	sim_key_put(&from.hold);
	return fault;
}

struct sim_buf sim_buf_of_keys(const struct ib_pd *pd, const struct ib_sge *sge, u32 num_sge,
			       u32 access)
{
	struct sim_buf buf = { .pd = pd, .sge = sge, .num_sge = num_sge, .access = access };

	for (u32 i = 0; i < num_sge; i++)
		buf.length += sge[i].length;
	return buf;
}

/* Lets a request fail before it has any effect. The access itself checks again. */
bool sim_buf_allowed(const struct sim_buf *buf)
{
	for (u32 i = 0; i < buf->num_sge; i++) {
		struct sim_hold hold;

		if (!buf->sge[i].length)
			continue;
		if (!sim_key_get(buf, &buf->sge[i], &hold))
			return false;
		sim_key_put(&hold);
	}
	return true;
}

/* Returns the word's old value. A store has none to give. */
static u64 apply(atomic64_t *word, const struct sim_atomic *atomic)
{
	switch (atomic->action) {
	case SIM_FETCH_ADD:
		return atomic64_fetch_add(atomic->operand, word);
	case SIM_COMPARE_SWAP:
		return atomic64_cmpxchg(word, atomic->operand, atomic->swap);
	default:
		atomic64_set_release(word, atomic->operand);
		return 0;
	}
}

/* Works on the buffer's first word, which must be aligned and in one piece. */
bool sim_buf_atomic(const struct sim_buf *buf, struct sim_atomic *atomic,
		    struct sim_progress *progress)
{
	struct cursor cursor = { buf, progress, .write = true };
	size_t length = map(&cursor, sizeof(atomic64_t));
	atomic64_t *word = cursor.span.addr;
	bool usable = length >= sizeof(*word) && IS_ALIGNED((uintptr_t)word, sizeof(*word));

	rcu_read_lock();
	usable &= !is_revoked(&cursor);
	if (usable)
		atomic->old = apply(word, atomic);
	rcu_read_unlock();
	if (length)
		unmap(&cursor, usable ? sizeof(*word) : 0);
	sim_key_put(&cursor.hold);
	return usable;
}
