// SPDX-License-Identifier: GPL-2.0-only
/* All that the command can open: its two output streams, and snapshots, which are not packed. */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/fuzz/fuzz.h"

#define FIRST_DESCRIPTOR 3
#define MAX_DESCRIPTORS 32
#define MAX_OUTPUT ((size_t)256 * 1024)

static bool is_open[MAX_DESCRIPTORS];

/* One is open at a time. */
static struct {
	struct gzFile_s handle;
	struct span unread;
	int fd;
} snapshot;

int descriptor_open(void)
{
	for (int fd = FIRST_DESCRIPTOR; fd < MAX_DESCRIPTORS; fd++) {
		if (!is_open[fd]) {
			is_open[fd] = true;
			return fd;
		}
	}
	finding("too many descriptors are open");
}

void descriptor_close(int fd)
{
	if (fd < 0 || fd >= MAX_DESCRIPTORS || !is_open[fd])
		finding("descriptor %d is closed, but is not open", fd);
	is_open[fd] = false;
}

bool has_open_descriptors(void)
{
	return memchr(is_open, true, sizeof(is_open));
}

/* A number past the last snapshot is the last again. */
static int open_snapshot(int number)
{
	struct span text = run.snapshots;
	const char *end;

	while ((end = memchr(text.data ?: "", '\f', text.length)) && --number)
		text = (struct span){ end + 1, text.data + text.length - (end + 1) };
	snapshot.unread = (struct span){ text.data ?: "",
					 end ? (size_t)(end - text.data) : text.length };
	return descriptor_open();
}

FAKE(int, open, const char *path, int flags, ...)
{
	/* For a socket of the fake kernel */
	if (flags == (O_RDWR | O_CLOEXEC) && !strcmp(path, "/dev/null"))
		return descriptor_open();
	if (flags != (O_RDONLY | O_CLOEXEC))
		return fail_with(EROFS);
	run.snapshots_tried++;
	return *path >= '1' && *path <= '9' && !path[1] ? open_snapshot(*path - '0') :
							  fail_with(ENOENT);
}

FAKE(int, dup, int fd)
{
	run.snapshots_tried += fd == STDIN_FILENO;
	return open_snapshot(1);
}

FAKE(int, close, int fd)
{
	descriptor_close(fd);
	return 0;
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

FAKE(gzFile, gzdopen, int fd, const char *mode)
{
	snapshot.fd = fd;
	return &snapshot.handle;
}

FAKE(int, gzclose, gzFile file)
{
	return __wrap_close(snapshot.fd);
}

FAKE(int, gzread, gzFile file, void *buffer, unsigned int size)
{
	const size_t length = min_u64(size, snapshot.unread.length);

	memcpy(buffer, snapshot.unread.data, length);
	snapshot.unread = (struct span){ snapshot.unread.data + length,
					 snapshot.unread.length - length };
	return length;
}

FAKE(const char *, gzerror, gzFile file, int *code)
{
	*code = Z_OK;
	return "";
}

FAKE(int, gzwrite, gzFile file, const void *bytes, unsigned int length)
{
	return __wrap_write(STDOUT_FILENO, bytes, length) < 0 ? 0 : (int)length;
}

FAKE(int, gzputc, gzFile file, int byte)
{
	return __wrap_write(STDOUT_FILENO, &(char){ byte }, 1) < 0 ? -1 : byte;
}
