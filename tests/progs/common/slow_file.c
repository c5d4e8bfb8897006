// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "memory_check.h"
#include "slow_file.h"

#define MAX_READ (32 * PAGE)
#define PATIENCE_NS 30000000000LL

struct request {
	struct fuse_in_header header;
	union {
		struct fuse_read_in read;
		uint8_t room[FUSE_MIN_READ_BUFFER];
	};
};

static void reply(int fuse, const struct request *request, int error, void *body, size_t bytes)
{
	struct fuse_out_header header = { sizeof(header) + bytes, -error, request->header.unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { body, bytes } };

	EXPECT(writev(fuse, parts, ARRAY_SIZE(parts)) > 0 || errno == ENOENT);
}

static void answer(int fuse, const struct request *request, struct slow_file *file)
{
	static uint8_t contents[MAX_READ];
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION, MAX_READ };
	struct fuse_attr_out attr = {
		.attr_valid = UINT32_MAX,
		.attr = { FUSE_ROOT_ID, SLOW_FILE_BYTES, .mode = S_IFREG | 0444, .nlink = 1 },
	};

	switch (request->header.opcode) {
	case FUSE_INIT:
		reply(fuse, request, 0, &init, sizeof(init));
		break;
	case FUSE_GETATTR:
		reply(fuse, request, 0, &attr, sizeof(attr));
		break;
	case FUSE_READ:
		for (file->asked = true; !file->answers;)
			usleep(1000);
		EXPECT(request->read.size <= sizeof(contents));
		memset(contents, SLOW_FILE_FILLING, request->read.size);
		reply(fuse, request, 0, contents, request->read.size);
		break;
	default:
		reply(fuse, request, ENOSYS, NULL, 0);
	}
}

static void start_server(int fuse, struct slow_file *file)
{
	const pid_t pid = fork();
	struct request request;

	EXPECT(pid >= 0);
	if (pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(fuse, &request, sizeof(request)) > 0)
		answer(fuse, &request, file);
	_exit(0);
}

/* The file is the root of its file system, which is gone from view on return. */
static int open_file(struct slow_file *file)
{
	const int fuse = open("/dev/fuse", O_RDWR);
	char path[] = "/dev/shm/slow.XXXXXX", options[80];
	struct stat status;
	int fd;

	EXPECT(fuse >= 0 && !close(mkstemp(path)));
	snprintf(options, sizeof(options), "fd=%d,rootmode=100000,user_id=0,group_id=0", fuse);
	EXPECT(!mount("slow", path, "fuse", 0, options));
	start_server(fuse, file);
	close(fuse);
	fd = open(path, O_RDONLY);
	EXPECT(fd >= 0 && !fstat(fd, &status) && !umount2(path, MNT_DETACH) && !unlink(path));
	return fd;
}

struct slow_file *slow_file_map(void)
{
	const int access = PROT_READ | PROT_WRITE;
	struct slow_file *file = mmap(NULL, sizeof(*file), access, MAP_SHARED | MAP_ANONYMOUS, -1,
				      0);
	int fd;

	EXPECT(file != MAP_FAILED);
	fd = open_file(file);
	file->pages = map_pages(SLOW_FILE_BYTES / PAGE + 2) + PAGE;
	EXPECT(mmap(file->pages, SLOW_FILE_BYTES + PAGE, access, MAP_PRIVATE | MAP_FIXED, fd, 0) ==
	       file->pages);
	close(fd);
	return file;
}

void slow_file_await_read(const struct slow_file *file)
{
	for (const long long deadline = now_ns() + PATIENCE_NS; !file->asked; usleep(1000))
		EXPECT(now_ns() < deadline);
}
