// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/writer.h"

#define FD_CAPACITY ((size_t)64 * 1024)
#define MAX_DIGITS 24
#define MEMORY_CAPACITY ((size_t)32)

static write_fn *other_write;

void writer_set_write(write_fn *write_some)
{
	other_write = write_some;
}

static void drain(struct writer *writer)
{
	struct pollfd writable = { .fd = writer->fd, .events = POLLOUT };
	size_t done = 0;

	while (done < writer->length && !writer->error) {
		const ssize_t written = (other_write ?: write)(writer->fd, writer->data + done,
							       writer->length - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN) /* we inherited a non-blocking descriptor */
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			writer->error = errno;
	}
	writer->length = 0;
}

bool writer_make_room(struct writer *writer, size_t length)
{
	size_t capacity = max_u64(writer->capacity, writer->fd < 0 ? MEMORY_CAPACITY : FD_CAPACITY);
	char *data;

	if (writer->fd >= 0)
		drain(writer);
	while (capacity - writer->length <= length)
		capacity *= 2;
	if (capacity == writer->capacity)
		return true;

	data = realloc(writer->data, capacity);
	if (!data) {
		writer->error = ENOMEM;
		return false;
	}
	writer->data = data;
	writer->capacity = capacity;
	return true;
}

int writer_report(const struct writer *writer)
{
	return error_errno(writer->error, "cannot write the output");
}

int writer_flush(struct writer *writer)
{
	if (writer->fd >= 0)
		drain(writer);
	return writer_status(writer);
}

const char *writer_string(struct writer *writer)
{
	if (!writer->data || writer->error)
		return "";
	writer->data[writer->length] = '\0';
	return writer->data;
}

void writer_free(struct writer *writer)
{
	free(writer->data);
	*writer = WRITER_TO_FD(writer->fd);
}

void put_repeated(struct writer *writer, char c, size_t count)
{
	while (count--)
		put_char(writer, c);
}

static inline void put_digits(struct writer *writer, u64 number, unsigned int base)
{
	char digits[2 * MAX_DIGITS] = "", *const end = digits + MAX_DIGITS, *first = end;
	char *at = writer_reserve(writer, MAX_DIGITS);

	if (!at)
		return;
	do {
		*--first = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	/* A copy of fixed size is a few instructions; the excess is not committed. */
	memcpy(at, first, MAX_DIGITS);
	writer_commit(writer, at + (end - first));
}

void put_decimal(struct writer *writer, u64 number)
{
	put_digits(writer, number, 10);
}

void put_hex(struct writer *writer, u64 number)
{
	put_digits(writer, number, 16);
}

void put_tenths(struct writer *writer, double number)
{
	const bool is_plain = !signbit(number) && number < 1e9;
	const u64 thousandths = is_plain ? (u64)(number * 1000) : 0;
	const u64 tenths = (thousandths + 50) / 100;

	/* Near a tie, only printf's exact arithmetic knows which way to round. */
	if (!is_plain || thousandths % 100 == 49 || thousandths % 100 == 50) {
		put_format(writer, "%.1f", number);
		return;
	}
	put_decimal(writer, tenths / 10);
	put_char(writer, '.');
	put_char(writer, (char)('0' + tenths % 10));
}

void put_format(struct writer *writer, const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0) {
		writer->error = ENOMEM;
		return;
	}
	put_bytes(writer, text, length);
	free(text);
}
