/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function that fails returns a negative errno and leaves a one-line message
 * here. Only the program's entry point prints it.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include "base/types.h"

/* A longer message is cut. */
#define MESSAGE_SIZE 1024

__printf(2, 3) void error_format(const char *prefix, const char *format, ...);

/* Both evaluate to -@code, where the compiler can see it. */
#define error_set(code, ...) (error_format("error: ", __VA_ARGS__), -(code))
/* For iproute2's messages, which scripts match and which have no prefix. */
#define error_verbatim(code, ...) (error_format("", __VA_ARGS__), -(code))

/* "@format: strerror(@code)" */
__printf(2, 3) void error_format_errno(int code, const char *format, ...);
#define error_errno(code, ...)                           \
	({                                               \
		const int __code = (code);               \
		error_format_errno(__code, __VA_ARGS__); \
		__code > 0 ? -__code : -EIO;             \
	})

static inline int error_no_memory(void)
{
	return error_set(ENOMEM, "out of memory");
}

const char *error_message(void);
/* The same without its prefix, for use within another message. */
const char *error_reason(void);

/* Something the user should know although the work goes on. */
__printf(1, 2) void warning(const char *format, ...);
typedef void warning_fn(const char *message);
/* With NULL they are dropped. Returns the handler that it replaces. */
warning_fn *warning_set_handler(warning_fn *handler);

/* A line of the log that --debug asks for. It leaves errno and the last error alone. */
__printf(1, 2) void debug(const char *format, ...);
bool debug_is_on(void);
void debug_set_handler(void (*handler)(const char *message));

#endif
