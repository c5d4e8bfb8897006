// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/file.h"

static ssize_t read_up_to(int fd, char *text, size_t size)
{
	size_t length = 0;
	ssize_t got = 1;

	for (; length < size && got > 0; length += got) {
		got = read(fd, text + length, size - length);
		if (got < 0)
			return -errno;
	}
	return length;
}

ssize_t file_read(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	int fd;

	va_start(args, path_format);
	length = vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	text[0] = '\0';
	if (length >= (ssize_t)sizeof(path))
		return -ENAMETOOLONG;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read_up_to(fd, text, size - 1);
	close(fd);
	if (length > 0 && text[length - 1] == '\n')
		length--;
	text[length > 0 ? length : 0] = '\0';
	return length;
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
