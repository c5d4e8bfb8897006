// SPDX-License-Identifier: GPL-2.0-only
/* The questions about files of /proc, sysfs and /dev. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/live/sources.h"

#define PATH_SIZE (sizeof(device_root) + PATH_MAX)
#define READ_SIZE 4000

static const char *full_path(const struct question *question, char path[PATH_SIZE])
{
	snprintf(path, PATH_SIZE, "%s%s", is_device_file(question->name) ? device_root : "",
		 question->name);
	return path;
}

int read_file(const struct question *question, struct writer *text)
{
	char path[PATH_SIZE], *room;
	const int fd = open(full_path(question, path), O_RDONLY | O_CLOEXEC);
	ssize_t got = 0;
	int err;

	if (fd < 0)
		return -errno;
	while ((room = writer_reserve(text, READ_SIZE)) && (got = read(fd, room, READ_SIZE)) > 0)
		writer_commit(text, room + got);
	err = got < 0 ? -errno : 0;
	close(fd);
	return err;
}

int read_folder(const struct question *question, struct writer *text)
{
	char path[PATH_SIZE];
	DIR *folder = opendir(full_path(question, path));
	const struct dirent *entry;

	if (!folder)
		return -errno;
	while ((entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			put_format(text, "%s/", entry->d_name);
	closedir(folder);
	return 0;
}

int read_status(const struct question *question, struct writer *text)
{
	char path[PATH_SIZE];
	struct stat status;

	if (stat(full_path(question, path), &status))
		return -errno;
	put_format(text, "%o %u:%u %llu", status.st_mode, major(status.st_rdev),
		   minor(status.st_rdev), (u64)status.st_ino);
	return 0;
}

int read_link(const struct question *question, struct writer *text)
{
	char path[PATH_SIZE], target[PATH_MAX];
	const ssize_t length = readlink(full_path(question, path), target, sizeof(target));

	if (length < 0)
		return -errno;
	put_bytes(text, target, length);
	return 0;
}
