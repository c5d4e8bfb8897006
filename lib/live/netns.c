// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parse.h"
#include "live/netns.h"

#define NETNS_FOLDER "/var/run/netns/"
#define OWN_NETNS "/proc/self/ns/net"
#define MAX_DESCRIBED 8

int netns_open(const char *name)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : NETNS_FOLDER, name);
	fd = open(path, flags);
	if (fd < 0 && *name && !name[strspn(name, "0123456789")]) {
		snprintf(path, sizeof(path), "/proc/%s/ns/net", name);
		fd = open(path, flags);
	}
	if (fd < 0)
		return error_errno(errno, "cannot open network namespace '%s'", name);
	if (ioctl(fd, NS_GET_NSTYPE) != CLONE_NEWNET) {
		close(fd);
		return error_set(EINVAL, "'%s' is not a network namespace", name);
	}
	return fd;
}

static bool is_new(const char *path, ino_t *seen, size_t *count)
{
	struct stat file;

	if (stat(path, &file))
		return false;
	for (size_t i = 0; i < *count; i++)
		if (seen[i] == file.st_ino)
			return false;
	seen[(*count)++] = file.st_ino;
	return true;
}

size_t netns_describe_others(struct writer *writer)
{
	ino_t seen[1 + MAX_DESCRIBED];
	size_t count = 0, described = 0;
	glob_t paths;

	is_new(OWN_NETNS, seen, &count);
	/* Named ones first: a name says more than a process does. */
	glob(NETNS_FOLDER "*", 0, NULL, &paths);
	glob("/proc/[0-9]*/ns/net", GLOB_APPEND, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && described < MAX_DESCRIBED; i++) {
		const char *path = paths.gl_pathv[i], *pid = path + strlen("/proc/");

		if (!is_new(path, seen, &count))
			continue;
		put_string(writer, described++ ? ", " : "");
		if (starts_with(path, NETNS_FOLDER))
			put_string(writer, path + strlen(NETNS_FOLDER));
		else
			put_format(writer, "that of pid %.*s", (int)strcspn(pid, "/"), pid);
	}
	globfree(&paths);
	return described;
}

int netns_enter(int fd, int *home)
{
	int err;

	*home = netns_open(OWN_NETNS);
	if (*home < 0)
		return *home;
	if (!setns(fd, CLONE_NEWNET))
		return 0;
	err = error_errno(errno, "entering a network namespace needs CAP_SYS_ADMIN");
	close(*home);
	return err;
}

int netns_visit(u32 pid, int *home)
{
	char path[sizeof("/proc/4294967295/ns/net")];
	struct stat ours, theirs;
	int fd, err;

	*home = -1;
	snprintf(path, sizeof(path), "/proc/%u/ns/net", pid);
	if (stat(path, &theirs) || stat(OWN_NETNS, &ours))
		return error_errno(errno, "cannot see the namespaces of process %u", pid);
	if (theirs.st_ino == ours.st_ino)
		return 0;

	fd = netns_open(path);
	if (fd < 0)
		return fd;
	err = netns_enter(fd, home);
	close(fd);
	return err == -EPERM ?
		       error_errno(
			       EPERM,
			       "entering the network namespace of process %u needs CAP_SYS_ADMIN",
			       pid) :
		       err;
}

int netns_return(int home)
{
	int err = 0;

	if (home < 0)
		return 0;
	if (setns(home, CLONE_NEWNET))
		err = error_errno(errno, "cannot return to our network namespace");
	close(home);
	return err;
}
