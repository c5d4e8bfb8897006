// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "sys/file.h"

/* The last three come from files of sysfs whose value the device lacks. */
bool file_is_absent(int err)
{
	return err == -ENOENT || err == -ENOTDIR || err == -ESRCH || err == -ENODEV ||
	       err == -EINVAL || err == -ENOSYS || err == -EOPNOTSUPP;
}

__printf(4, 0) static int ask(struct host *host, struct question question, struct writer *answer,
			      const char *path_format, va_list args)
{
	char path[PATH_MAX];
	int err = -ENAMETOOLONG;

	question.name = path;
	if (vsnprintf(path, sizeof(path), path_format, args) < (int)sizeof(path))
		err = host_read(host, &question, answer);
	if (err && !file_is_absent(err) && !is_unread(err) && !question.is_optional &&
	    question.source != SOURCE_STATUS)
		host_note_gap(host, "cannot read %s: %s", path, strerror(-err));
	return err;
}

static char *as_text(struct writer *answer, int err)
{
	put_char(answer, '\0');
	if (err || answer->error)
		writer_free(answer);
	return answer->data;
}

char *file_text(struct host *host, enum source source, const char *path_format, ...)
{
	struct writer answer = WRITER_TO_MEMORY;
	va_list args;
	int err;

	va_start(args, path_format);
	err = ask(host, (struct question){ source }, &answer, path_format, args);
	va_end(args);
	return as_text(&answer, err);
}

__printf(5, 0) static ssize_t read_start(struct host *host, bool is_optional, char *text,
					 size_t size, const char *path_format, va_list args)
{
	const struct question question = { SOURCE_FILE, .is_optional = is_optional };
	struct writer answer = WRITER_TO_MEMORY;
	const int err = ask(host, question, &answer, path_format, args);
	size_t length = err ? 0 : min_u64(answer.length, size - 1);

	length -= length && answer.data[length - 1] == '\n';
	*(char *)mempcpy(text, writer_string(&answer), length) = '\0';
	writer_free(&answer);
	return err ?: (ssize_t)length;
}

ssize_t file_read(struct host *host, char *text, size_t size, const char *path_format, ...)
{
	va_list args;
	ssize_t length;

	va_start(args, path_format);
	length = read_start(host, false, text, size, path_format, args);
	va_end(args);
	return length;
}

ssize_t file_read_optional(struct host *host, char *text, size_t size, const char *path_format, ...)
{
	va_list args;
	ssize_t length;

	va_start(args, path_format);
	length = read_start(host, true, text, size, path_format, args);
	va_end(args);
	return length;
}

int file_status(struct host *host, struct stat *status, const char *path_format, ...)
{
	struct writer answer = WRITER_TO_MEMORY;
	unsigned int mode = 0, major = 0, minor = 0;
	u64 inode = 0;
	va_list args;
	int err;

	va_start(args, path_format);
	err = ask(host, (struct question){ SOURCE_STATUS }, &answer, path_format, args);
	va_end(args);
	if (!err &&
	    sscanf(writer_string(&answer), "%o %u:%u %llu", &mode, &major, &minor, &inode) != 4)
		err = -EBADMSG;
	*status =
		(struct stat){ .st_mode = mode, .st_rdev = makedev(major, minor), .st_ino = inode };
	writer_free(&answer);
	return err;
}

int file_try(struct host *host, struct question question, const char *what, struct writer *answer)
{
	int err;

	question.is_optional = true;
	error_format("", "%s", "");
	err = host_read(host, &question, answer);
	if (err && !file_is_absent(err))
		host_note_gap(host, "cannot read %s: %s", what,
			      *error_reason() ? error_reason() : strerror(-err));
	return err;
}

__printf(3, 0) static char *try_path(struct host *host, enum source source, const char *path_format,
				     va_list args)
{
	struct writer answer = WRITER_TO_MEMORY;
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), path_format, args);
	return as_text(&answer,
		       file_try(host, (struct question){ source, .name = path }, path, &answer));
}

char *file_try_text(struct host *host, enum source source, const char *path_format, ...)
{
	va_list args;
	char *text;

	va_start(args, path_format);
	text = try_path(host, source, path_format, args);
	va_end(args);
	return text;
}

bool file_try_exists(struct host *host, const char *path_format, ...)
{
	va_list args;
	bool exists;
	char *text;

	va_start(args, path_format);
	text = try_path(host, SOURCE_STATUS, path_format, args);
	va_end(args);
	exists = text;
	free(text);
	return exists;
}

u64 file_try_number(struct host *host, const char *path_format, ...)
{
	u64 number = VALUE_UNKNOWN;
	va_list args;
	char *text;

	va_start(args, path_format);
	text = try_path(host, SOURCE_FILE, path_format, args);
	va_end(args);
	if (text && *text >= '0' && *text <= '9')
		number = strtoull(text, NULL, starts_with(text, "0x") ? 16 : 10);
	free(text);
	return number;
}

const char *file_failure(int err)
{
	return is_unread(err) ? error_reason() : strerror(-err);
}

static const char *find_value(const char *text, const char *key, char separator)
{
	const size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, key, length) && line[length] == separator)
			return line + length + 1 + strspn(line + length + 1, " \t");
	}
	return NULL;
}

const char *file_find_key(const char *text, const char *key)
{
	return find_value(text, key, ':');
}

const char *file_find_setting(const char *text, const char *key)
{
	return find_value(text, key, '=');
}
