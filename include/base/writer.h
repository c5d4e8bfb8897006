/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Buffered output to a file descriptor or to memory. The first failure sticks,
 * so callers check once, with writer_status() or writer_flush().
 */
#ifndef BASE_WRITER_H
#define BASE_WRITER_H

#include <string.h>
#include <sys/types.h>

#include "base/types.h"

struct writer {
	char *data;
	size_t length, capacity;
	int fd;	   /* -1: keep everything in @data */
	int error; /* positive errno */
};

#define WRITER_TO_FD(descriptor) ((struct writer){ .fd = (descriptor) })
#define WRITER_TO_MEMORY WRITER_TO_FD(-1)

/* Writes some bytes as write(2) does, but never fails with EAGAIN. */
typedef ssize_t write_fn(int fd, const void *bytes, size_t length);

/* How all writers write from now on; NULL for the usual way, which waits without end. */
void writer_set_write(write_fn *write_some);

bool writer_make_room(struct writer *writer, size_t length);
int writer_report(const struct writer *writer);
int writer_flush(struct writer *writer);
/* What a memory writer holds, terminated; "" after a failure. */
const char *writer_string(struct writer *writer);
void writer_free(struct writer *writer);

static inline int writer_status(const struct writer *writer)
{
	return writer->error ? writer_report(writer) : 0;
}

/* Room for @length bytes, or NULL. Fill some, and pass their end to writer_commit(). */
static inline char *writer_reserve(struct writer *writer, size_t length)
{
	if (__builtin_expect(writer->capacity - writer->length <= length, 0) &&
	    !writer_make_room(writer, length))
		return NULL;
	return writer->data + writer->length;
}

static inline void writer_commit(struct writer *writer, const char *end)
{
	writer->length = end - writer->data;
}

static inline void put_bytes(struct writer *writer, const void *bytes, size_t length)
{
	char *at = writer_reserve(writer, length);

	if (!at)
		return;
	writer->length += length;
	memcpy(at, bytes, length);
}

static inline void put_char(struct writer *writer, char c)
{
	put_bytes(writer, &c, 1);
}

static inline void put_string(struct writer *writer, const char *string)
{
	put_bytes(writer, string, strlen(string));
}

#define LABEL_MAX 64

/*
 * Write @label, a short name from one of our own tables, between two constants.
 * Listings do this for every field, and calls to strlen() and memcpy() would
 * take most of their time.
 */
static inline void put_label(struct writer *writer, const char *before, const char *label,
			     const char *after)
{
	char *at = writer_reserve(writer, strlen(before) + LABEL_MAX + strlen(after));
	size_t i;

	if (!at)
		return;
	at = mempcpy(at, before, strlen(before));
#pragma GCC unroll 8
	for (i = 0; i < LABEL_MAX; i++) {
		if (!label[i])
			break;
		at[i] = label[i];
	}
	writer_commit(writer, mempcpy(at + i, after, strlen(after)));
}

void put_repeated(struct writer *writer, char c, size_t count);
void put_decimal(struct writer *writer, u64 number);
/* As "%.1f", which costs as much as a whole row of a table. */
void put_tenths(struct writer *writer, double number);
void put_hex(struct writer *writer, u64 number);
__printf(2, 3) void put_format(struct writer *writer, const char *format, ...);

#endif
