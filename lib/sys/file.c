// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "sys/file.h"

__printf(4, 0) static int ask(struct host *host, enum source source, struct writer *answer,
			      const char *path_format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), path_format, args) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	return host_read(host, &(const struct question){ source, .name = path }, answer);
}

char *file_text(struct host *host, enum source source, const char *path_format, ...)
{
	struct writer answer = WRITER_TO_MEMORY;
	va_list args;
	int err;

	va_start(args, path_format);
	err = ask(host, source, &answer, path_format, args);
	va_end(args);
	put_char(&answer, '\0');
	if (err || answer.error)
		writer_free(&answer);
	return answer.data;
}

ssize_t file_read(struct host *host, char *text, size_t size, const char *path_format, ...)
{
	struct writer answer = WRITER_TO_MEMORY;
	va_list args;
	size_t length;
	int err;

	va_start(args, path_format);
	err = ask(host, SOURCE_FILE, &answer, path_format, args);
	va_end(args);
	length = err ? 0 : min_u64(answer.length, size - 1);
	length -= length && answer.data[length - 1] == '\n';
	*(char *)mempcpy(text, writer_string(&answer), length) = '\0';
	writer_free(&answer);
	return err ?: (ssize_t)length;
}

int file_status(struct host *host, struct stat *status, const char *path_format, ...)
{
	struct writer answer = WRITER_TO_MEMORY;
	unsigned int mode = 0, major = 0, minor = 0;
	u64 inode = 0;
	va_list args;
	int err;

	va_start(args, path_format);
	err = ask(host, SOURCE_STATUS, &answer, path_format, args);
	va_end(args);
	if (!err &&
	    sscanf(writer_string(&answer), "%o %u:%u %llu", &mode, &major, &minor, &inode) != 4)
		err = -EBADMSG;
	*status =
		(struct stat){ .st_mode = mode, .st_rdev = makedev(major, minor), .st_ino = inode };
	writer_free(&answer);
	return err;
}

const char *file_failure(int err)
{
	return is_unread(err) ? error_reason() : strerror(-err);
}

const char *file_find_key(const char *text, const char *key)
{
	const size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, key, length) && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
	}
	return NULL;
}
