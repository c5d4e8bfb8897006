// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "sys/capability.h"
#include "sys/file.h"

/* The kernel's PROC_USER_INIT_INO and PROC_PID_INIT_INO */
#define INITIAL_USER_NAMESPACE 0xeffffffdU
#define INITIAL_PID_NAMESPACE 0xeffffffcU

static int stat_namespace(struct host *host, u32 pid, const char *kind, struct stat *namespace)
{
	return pid ? file_status(host, namespace, "/proc/%u/ns/%s", pid, kind) :
		     file_status(host, namespace, "/proc/self/ns/%s", kind);
}

static bool is_initial(struct host *host, int err, const struct stat *namespace, ino_t initial)
{
	if (err && !file_is_absent(err) && !is_unread(err))
		host_note_gap(host, "cannot tell the namespace of a process: %s", strerror(-err));
	return err || namespace->st_ino == initial;
}

/* Anyone may read the map, and outside the initial namespace it leaves out some ids. */
static bool maps_all_users(struct host *host, u32 pid)
{
	unsigned int inside, outside, count;
	char map[64];

	return file_read_optional(host, map, sizeof(map), "/proc/%u/uid_map", pid) < 0 ||
	       (sscanf(map, "%u %u %u", &inside, &outside, &count) == 3 && count == UINT32_MAX);
}

bool in_host_user_namespace(struct host *host, u32 pid)
{
	struct stat namespace;
	const int err = stat_namespace(host, pid, "user", &namespace);

	if (pid && err == -EACCES)
		return maps_all_users(host, pid);
	return is_initial(host, err, &namespace, INITIAL_USER_NAMESPACE);
}

bool in_host_pid_namespace(struct host *host)
{
	struct stat namespace;
	const int err = file_status(host, &namespace, "/proc/self/ns/pid");

	return is_initial(host, err, &namespace, INITIAL_PID_NAMESPACE);
}

bool has_host_capability(struct host *host, unsigned int capability)
{
	const struct question question = { SOURCE_CAPABILITY, .id = capability };
	const int err = in_host_user_namespace(host, 0) ? host_confirm(host, &question) : -EPERM;

	if (err && err != -EPERM && !is_unread(err))
		host_note_gap(host, "cannot read our capabilities: %s", strerror(-err));
	return !err;
}

bool namespaces_differ(struct host *host, u32 a, u32 b, const char *kind)
{
	struct stat first, second;

	return !stat_namespace(host, a, kind, &first) && !stat_namespace(host, b, kind, &second) &&
	       first.st_ino != second.st_ino;
}

bool has_other_files(struct host *host, u32 pid)
{
	struct stat ours, theirs;

	return namespaces_differ(host, 0, pid, "mnt") ||
	       (!file_status(host, &ours, "/proc/self/root") &&
		!file_status(host, &theirs, "/proc/%u/root", pid) && ours.st_ino != theirs.st_ino);
}
