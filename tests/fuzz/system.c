// SPDX-License-Identifier: GPL-2.0-only
/* What the command asks past its host: a clock, and no file, terminal, child, BPF or plug-in. */
#include <bpf/bpf.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <netdb.h>
#include <net/if.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

#define SCENE_PATH "tests/fuzz/scene.txt"
/* `doctor` sleeps five times. */
#define MAX_SLEEPS 5
#define MAX_DATAGRAMS 2000

/* clang-format off */
#define RETURNS(result, type, name, ...) FAKE(type, name, __VA_ARGS__) { return result; }
/* clang-format on */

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

FAKE(int, uname, struct utsname *host)
{
	*host = (struct utsname){};
	return 0;
}

FAKE(char *, getenv, const char *name)
{
	static char scene[] = SCENE_PATH;

	return strcmp(name, "FAKE_SCENE") ? NULL : scene;
}

/* The fake kernel reads its scene once, and knows it by the address that getenv() gave. */
FAKE(FILE *, fopen, const char *path, const char *mode)
{
	errno = ENOENT;
	return path == __wrap_getenv("FAKE_SCENE") ? fopen(SCENE_PATH, "re") : NULL;
}

FAKE(int, glob, const char *pattern, int flags, int (*fail)(const char *, int), glob_t *found)
{
	*found = (glob_t){};
	return GLOB_NOMATCH;
}

FAKE(FILE *, tmpfile, void)
{
	errno = EROFS;
	return NULL;
}

RETURNS(fail_with(ENOENT), int, stat, const char *path, struct stat *status)
RETURNS(fail_with(ENOENT), int, lstat, const char *path, struct stat *status)
RETURNS(fail_with(ENOENT), int, access, const char *path, int mode)
RETURNS(, void, globfree, glob_t *found)
RETURNS(fail_with(EROFS), int, faccessat, int folder, const char *path, int mode, int flags)
RETURNS(fail_with(EROFS), int, mkostemp, char *template, int flags)
RETURNS(fail_with(ENOTTY), int, ioctl, int fd, unsigned long request, ...)
RETURNS(fail_with(ENOSYS), long, syscall, long number, ...)
RETURNS(fail_with(EAFNOSUPPORT), int, socket, int family, int type, int protocol)
/* So no trace begins, and no child is started. */
RETURNS(fail_with(EMFILE), int, signalfd, int fd, const sigset_t *signals, int flags)
RETURNS(fail_with(EMFILE), int, socketpair, int family, int type, int protocol, int ends[2])
RETURNS(EAI_NONAME, int, getaddrinfo, const char *text, const char *service,
	const struct addrinfo *hints, struct addrinfo **found)
RETURNS(0, int, setsockopt, int fd, int level, int name, const void *value, socklen_t length)
RETURNS(0, int, getsockopt, int fd, int level, int name, void *value, socklen_t *length)
RETURNS(0, int, fcntl, int fd, int command, ...)
RETURNS(0, int, isatty, int fd)
RETURNS(1, pid_t, getpid, void)
RETURNS(fail_with(EBADF), int, fstat, int fd, struct stat *status)
RETURNS(fail_with(EINVAL), int, sigaction, int number, const struct sigaction *action,
	struct sigaction *old)
RETURNS(-(errno = ENOSYS), int, bpf_btf_get_next_id, u32 start, u32 *next)
RETURNS(NULL, void *, dlopen, const char *name, int flags)
RETURNS((char *)"no such library", char *, dlerror, void)
