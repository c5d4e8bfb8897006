// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "host/host.h"

static int append(struct span answer, void *writer)
{
	if (answer.length)
		put_bytes(writer, answer.data, answer.length);
	return ((struct writer *)writer)->error ? error_no_memory() : 0;
}

int host_read(struct host *host, const struct question *question, struct writer *answer)
{
	int err;

	answer->length = 0;
	err = host->ask(host, question, append, answer);
	/* Files fail without a message, but callers pass this failure on as one that has it. */
	return err == -ENOMEM ? error_no_memory() : err;
}

static int ignore(struct span answer, void *context)
{
	return 0;
}

int host_confirm(struct host *host, const struct question *question)
{
	return host->ask(host, question, ignore, NULL);
}

void host_note_gap(struct host *host, const char *format, ...)
{
	va_list args;

	host->gap_count++;
	if (*host->gap)
		return;
	va_start(args, format);
	vsnprintf(host->gap, sizeof(host->gap), format, args);
	va_end(args);
}

int host_take_gap(struct host *host)
{
	if (!*host->gap)
		return 0;
	error_format("error: ", "%s", host->gap);
	host->gap[0] = '\0';
	return -EREMOTEIO;
}

int as_refusal(int err, const char *format, ...)
{
	char action[2 * DEVICE_NAME_SIZE];
	va_list args;

	if (!err || err == -ENOMEM || err == -EBADMSG || err == -ENODEV)
		return err;
	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	return error_set(err == -EOPNOTSUPP ? EOPNOTSUPP : EREMOTEIO, "%s: %s", action,
			 error_reason());
}

int unless_refused(int err)
{
	if (!is_refusal(err))
		return err;
	warning("%s", error_reason());
	return 0;
}
