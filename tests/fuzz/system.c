// SPDX-License-Identifier: GPL-2.0-only
/* The made-up host's clock, processes and devices. It has no terminal, BPF or plug-ins. */
#include <bpf/bpf.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <net/if.h>
#include <poll.h>
#include <pwd.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

/* `doctor` sleeps five times. */
#define MAX_SLEEPS 5
#define MAX_DATAGRAMS 2000
#define MAX_IOCTLS 200

int limit_datagrams(const void *bytes, size_t length)
{
	return run.sleeps > MAX_SLEEPS || ++run.datagrams > MAX_DATAGRAMS ? EIO : 0;
}

FAKE(int, clock_gettime, clockid_t clock, struct timespec *now)
{
	*now = (struct timespec){ .tv_sec = 1000 + run.sleeps };
	return 0;
}

FAKE(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *until,
     struct timespec *left)
{
	run.sleeps++;
	return 0;
}

FAKE(time_t, time, time_t *unused)
{
	return run.sleeps;
}

FAKE(struct tm *, localtime, const time_t *time)
{
	static struct tm utc;

	return gmtime_r(time, &utc);
}

FAKE(int, uname, struct utsname *host)
{
	*host = (struct utsname){ .nodename = "host" };
	return 0;
}

FAKE(char *, getenv, const char *name)
{
	static char scene[] = "/scene";

	return strcmp(name, "FAKE_SCENE") ? NULL : scene;
}

FAKE(struct passwd *, getpwuid, uid_t uid)
{
	static char name[] = "root";
	static struct passwd root = { .pw_name = name };

	return uid ? NULL : &root;
}

/* Without a pipe, no child is started to read a rank. */
FAKE(int, pipe2, int ends[2], int flags)
{
	return fail_with(EMFILE);
}

FAKE(int, kill, pid_t pid, int signal)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return file_find(path) ? 0 : fail_with(ESRCH);
}

/* A pidfd is a descriptor for /proc/PID/status. */
static int borrow_descriptor(int pidfd, int fd)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d",
		 atoi(descriptor_file(pidfd)->path.data + strlen("/proc/")), fd);
	return descriptor_open(path);
}

static long make_system_call(long number, va_list args)
{
	char path[64];
	int pidfd;

	switch (number) {
	case SYS_capget:
		va_arg(args, cap_user_header_t);
		memset(va_arg(args, cap_user_data_t), 0xff,
		       _LINUX_CAPABILITY_U32S_3 * sizeof(struct __user_cap_data_struct));
		return 0;
	case SYS_pidfd_open:
		snprintf(path, sizeof(path), "/proc/%d/status", va_arg(args, int));
		return descriptor_open(path);
	case SYS_pidfd_getfd:
		pidfd = va_arg(args, int);
		return borrow_descriptor(pidfd, va_arg(args, int));
	default:
		return fail_with(ENOSYS);
	}
}

FAKE(long, syscall, long number, ...)
{
	va_list args;
	long result;

	va_start(args, number);
	result = make_system_call(number, args);
	va_end(args);
	return result;
}

/* One number for a field of up to eight bytes, and else one for each four. */
static void fill_output(const struct ib_uverbs_attr *attr, char **numbers)
{
	const size_t step = attr->len <= sizeof(u64) ? attr->len : sizeof(u32);
	char *output = memset((char *)(uintptr_t)attr->data, 0, attr->len);

	for (size_t at = 0; step && at + step <= attr->len; at += step) {
		const char *start = *numbers;
		const u64 number = strtoull(start, numbers, 0);

		if (*numbers == start)
			return;
		memcpy(output + at, step == sizeof(u32) ? (void *)&(u32){ number } : &number, step);
	}
}

static int answer_uverbs(const struct ib_uverbs_ioctl_hdr *request)
{
	char path[64], text[512], *numbers;
	const struct file *file;
	int code;

	snprintf(path, sizeof(path), "/uverbs/%u.%u", request->object_id, request->method_id);
	file = file_find(path);
	if (!file || ++run.ioctls > MAX_IOCTLS)
		return fail_with(file ? EIO : EPROTONOSUPPORT);
	code = (u8)strtoul(file_text(file, text, sizeof(text)), &numbers, 0);
	if (code)
		return fail_with(code);
	for (size_t i = 0; i < request->num_attrs; i++)
		if (!(request->attrs[i].flags & UVERBS_ATTR_F_MANDATORY))
			fill_output(&request->attrs[i], &numbers);
	return 0;
}

FAKE(int, ioctl, int fd, unsigned long request, ...)
{
	const struct span path = descriptor_file(fd)->path;
	va_list args;
	void *data;

	if (request == NS_GET_NSTYPE)
		return memmem(path.data, path.length, "net", 3) ? CLONE_NEWNET : fail_with(ENOTTY);
	va_start(args, request);
	data = va_arg(args, void *);
	va_end(args);
	if (request == RDMA_VERBS_IOCTL)
		return answer_uverbs(data);
	if (request != SIOCGIFMTU)
		return fail_with(ENOTTY);
	((struct ifreq *)data)->ifr_mtu = 1500;
	return 0;
}

FAKE(int, setns, int fd, int type)
{
	return 0;
}

FAKE(int, fcntl, int fd, int command, ...)
{
	return 0;
}

FAKE(int, poll, struct pollfd *descriptors, nfds_t count, int timeout)
{
	return 0;
}

FAKE(int, isatty, int fd)
{
	return 0;
}

FAKE(int, bpf_btf_get_next_id, u32 start, u32 *next)
{
	errno = ENOSYS;
	return -ENOSYS;
}

FAKE(void *, dlopen, const char *name, int flags)
{
	return NULL;
}

FAKE(char *, dlerror, void)
{
	static char reason[] = "no such library";

	return reason;
}
