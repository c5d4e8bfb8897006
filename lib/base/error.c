// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static char last_error[MESSAGE_SIZE];
static warning_fn *warning_handler;
static void (*debug_handler)(const char *message);

__printf(3, 0) static void compose(char *message, const char *prefix, const char *format,
				   va_list args)
{
	/* Not in place: one of @args may be the previous message. */
	char text[MESSAGE_SIZE];
	const size_t start = snprintf(text, sizeof(text), "%s", prefix);

	if (vsnprintf(text + start, sizeof(text) - start, format, args) >=
	    (int)(sizeof(text) - start))
		memcpy(text + sizeof(text) - sizeof("..."), "...", sizeof("..."));
	memcpy(message, text, sizeof(text));
}

void error_format(const char *prefix, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(last_error, prefix, format, args);
	va_end(args);
}

void error_format_errno(int code, const char *format, ...)
{
	va_list args;
	size_t length;

	va_start(args, format);
	compose(last_error, "error: ", format, args);
	va_end(args);
	length = strlen(last_error);
	snprintf(last_error + length, sizeof(last_error) - length, ": %s", strerror(code));
}

const char *error_message(void)
{
	return last_error;
}

const char *error_reason(void)
{
	static const char prefix[] = "error: ";

	return last_error + (strncmp(last_error, prefix, strlen(prefix)) ? 0 : strlen(prefix));
}

void warning(const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list args;

	if (!warning_handler)
		return;
	va_start(args, format);
	compose(message, "warning: ", format, args);
	va_end(args);
	warning_handler(message);
}

warning_fn *warning_set_handler(warning_fn *handler)
{
	warning_fn *earlier = warning_handler;

	warning_handler = handler;
	return earlier;
}

void debug(const char *format, ...)
{
	const int saved_errno = errno;
	char message[MESSAGE_SIZE];
	va_list args;

	if (!debug_is_on())
		return;
	va_start(args, format);
	compose(message, "debug: ", format, args);
	va_end(args);
	debug_handler(message);
	errno = saved_errno;
}

bool debug_is_on(void)
{
	return debug_handler;
}

void debug_set_handler(void (*handler)(const char *message))
{
	debug_handler = handler;
}
