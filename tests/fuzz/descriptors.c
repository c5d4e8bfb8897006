// SPDX-License-Identifier: GPL-2.0-only
/* Opening, reading and writing. Nothing but the two output streams can be written. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

#define FIRST_DESCRIPTOR 3
#define MAX_DESCRIPTORS 32
#define MAX_OUTPUT ((size_t)256 * 1024)

static struct descriptor {
	const struct file *file; /* NULL if it is free */
	size_t position;
} descriptors[MAX_DESCRIPTORS];

int descriptor_open(const char *path)
{
	const struct file *file = file_find(path);

	if (!file)
		return -1;
	for (int fd = FIRST_DESCRIPTOR; fd < MAX_DESCRIPTORS; fd++) {
		if (!descriptors[fd].file) {
			descriptors[fd] = (struct descriptor){ file };
			return fd;
		}
	}
	finding("too many descriptors are open");
}

const struct file *descriptor_file(int fd)
{
	if (fd < 0 || fd >= MAX_DESCRIPTORS || !descriptors[fd].file)
		finding("descriptor %d is used, but is not open", fd);
	return descriptors[fd].file;
}

void descriptor_close(int fd)
{
	descriptor_file(fd);
	descriptors[fd].file = NULL;
}

size_t descriptors_in_use(void)
{
	size_t count = 0;

	for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
		count += !!descriptors[fd].file;
	return count;
}

FAKE(int, open, const char *path, int flags, ...)
{
	return flags & O_CREAT ? fail_with(EROFS) : descriptor_open(path);
}

FAKE(int, close, int fd)
{
	descriptor_close(fd);
	return 0;
}

FAKE(ssize_t, read, int fd, void *buffer, size_t size)
{
	const struct file *file = descriptor_file(fd);
	const size_t length = min_u64(size, file->content.length - descriptors[fd].position);
	char text[32];
	int code;

	if (sscanf(file_text(file, text, sizeof(text)), "errno %3d", &code) == 1 && code > 0)
		return fail_with(code);
	memcpy(buffer, file->content.data + descriptors[fd].position, length);
	descriptors[fd].position += length;
	return length;
}

FAKE(ssize_t, write, int fd, const void *bytes, size_t length)
{
	if (fd != STDOUT_FILENO && fd != STDERR_FILENO)
		finding("descriptor %d is written to", fd);
	if (fd == STDOUT_FILENO && run.out.length + length > MAX_OUTPUT) {
		run.output_is_cut = true;
		return fail_with(ENOSPC);
	}
	put_bytes(fd == STDOUT_FILENO ? &run.out : &run.errors, bytes, length);
	return length;
}

FAKE(FILE *, fopen, const char *path, const char *mode)
{
	const struct file *file = file_find(path);

	return file ? fmemopen((void *)file->content.data, file->content.length, "r") : NULL;
}

FAKE(FILE *, tmpfile, void)
{
	errno = EROFS;
	return NULL;
}

FAKE(int, mkostemp, char *template, int flags)
{
	return fail_with(EROFS);
}

static int describe(const struct file *file, struct stat *status)
{
	unsigned int major, minor;
	char text[32];

	if (!file)
		return -1;
	*status = (struct stat){ .st_mode = S_IFREG };
	file_text(file, text, sizeof(text));
	if (sscanf(text, "device %u:%u", &major, &minor) == 2)
		*status = (struct stat){ .st_mode = S_IFCHR, .st_rdev = makedev(major, minor) };
	else if (sscanf(text, "inode %x", &major) == 1)
		status->st_ino = major;
	return 0;
}

FAKE(int, stat, const char *path, struct stat *status)
{
	return describe(file_find(path), status);
}

FAKE(int, lstat, const char *path, struct stat *status)
{
	return describe(file_find(path), status);
}

FAKE(int, fstat, int fd, struct stat *status)
{
	return describe(descriptor_file(fd), status);
}

FAKE(int, access, const char *path, int mode)
{
	return file_find(path) ? 0 : -1;
}
