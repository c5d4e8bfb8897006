// SPDX-License-Identifier: GPL-2.0-only
/*
 * May a process open the nodes in its /dev/infiniband? No file tells what a device cgroup
 * forbids, so a child takes on the process's cgroup and user, and asks the kernel.
 */
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/live/sources.h"
#include "live/guard.h"

static int read_proc(u32 pid, const char *name, struct writer *text)
{
	char path[sizeof("/proc/4294967295/cgroup")];
	int err;

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	put_char(text, '\n');
	err = read_file(&(const struct question){ .name = path }, text);
	return err ? error_errno(-err, "cannot read %s", path) : 0;
}

/* From what follows @marker in /proc/PID/cgroup; empty if it has no such line. */
static void find_cgroup(struct writer *cgroups, const char *marker, char path[PATH_MAX])
{
	const char *line = strstr(writer_string(cgroups), marker);
	const char *start = line ? strchrnul(line, '/') : "";

	snprintf(path, PATH_MAX, "%.*s", (int)strcspn(start, "\n"), start);
}

static int open_members(const char *type, const char *option, const char *cgroup)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char path[2 * PATH_MAX];
	int fd = -ENOENT;

	while (fd < 0 && mounts && (mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, type) != 0 || (option && !hasmntopt(mount, option)))
			continue;
		snprintf(path, sizeof(path), "%s%s/cgroup.procs", mount->mnt_dir, cgroup);
		fd = open(path, O_WRONLY | O_CLOEXEC);
		fd = fd < 0 ? -errno : fd;
	}
	if (mounts)
		endmntent(mounts);
	return fd;
}

static int join(const char *type, const char *option, const char *cgroup)
{
	const int fd = starts_with(cgroup, "/..") ? -ENOENT : open_members(type, option, cgroup);
	const int err = fd < 0 ? fd : write(fd, "0", 1) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err ? error_set(EACCES, "cannot join its cgroup: %s", strerror(-err)) : 0;
}

static int join_cgroups(u32 pid)
{
	static const struct {
		const char *marker, *type, *option;
	} kinds[] = { { ":devices:", "cgroup", "devices" }, { "\n0::", "cgroup2" } };
	struct writer theirs = WRITER_TO_MEMORY, ours = WRITER_TO_MEMORY;
	char wanted[PATH_MAX], present[PATH_MAX];
	int err = read_proc(pid, "cgroup", &theirs) ?: read_proc(getpid(), "cgroup", &ours);

	array_for_each(kind, kinds, ARRAY_SIZE(kinds)) {
		find_cgroup(&theirs, kind->marker, wanted);
		find_cgroup(&ours, kind->marker, present);
		if (!err && strcmp(wanted, present) != 0)
			err = join(kind->type, kind->option, wanted);
	}
	writer_free(&theirs);
	writer_free(&ours);
	return err;
}

static bool take_groups(const char *text)
{
	static gid_t groups[NGROUPS_MAX];
	size_t count = 0;
	char *end;

	for (text += strspn(text, "\t "); count < NGROUPS_MAX && *text >= '0' && *text <= '9';
	     text = end + strspn(end, " "))
		groups[count++] = strtoul(text, &end, 10);
	return !setgroups(count, groups);
}

/* Without privilege we can have come this far only as the same user. */
static int take_user(u32 pid)
{
	struct writer status = WRITER_TO_MEMORY;
	const char *uids, *gids, *groups;
	unsigned int uid, gid;
	int err = read_proc(pid, "status", &status);

	uids = strstr(writer_string(&status), "\nUid:");
	gids = strstr(writer_string(&status), "\nGid:");
	groups = strstr(writer_string(&status), "\nGroups:");
	if (!err && !geteuid() &&
	    (!uids || !gids || !groups || sscanf(uids, "%*s %*u %*u %*u %u", &uid) != 1 ||
	     sscanf(gids, "%*s %*u %*u %*u %u", &gid) != 1 ||
	     !take_groups(groups + strlen("\nGroups:")) || setgid(gid) || setuid(uid)))
		err = error_set(EACCES, "cannot act as its user");
	writer_free(&status);
	return err;
}

static int try_nodes(const struct question *question, answer_fn *take, void *context)
{
	char path[sizeof("/proc/4294967295/root" NODE_FOLDER)];
	struct writer text = WRITER_TO_MEMORY;
	const struct dirent *node;
	DIR *folder;
	int err;

	snprintf(path, sizeof(path), "/proc/%u/root" NODE_FOLDER, question->pid);
	folder = opendir(path);
	if (!folder)
		return error_errno(errno, "cannot read %s", path);
	err = join_cgroups(question->pid) ?: take_user(question->pid);
	if (!err && faccessat(dirfd(folder), ".", X_OK, 0))
		put_format(&text, ".: %s\n", strerrorname_np(errno));
	while (!err && (node = readdir(folder)))
		if (*node->d_name != '.' && faccessat(dirfd(folder), node->d_name, R_OK | W_OK, 0))
			put_format(&text, "%s: %s\n", node->d_name, strerrorname_np(errno));
	closedir(folder);
	err = err ?: writer_status(&text) ?: take((struct span){ text.data, text.length }, context);
	writer_free(&text);
	return err;
}

/* The cgroup may be frozen, and the child with it. */
int read_denied_nodes(const struct question *question, answer_fn *take, void *context)
{
	struct guard guard = { try_nodes, .limit_ms = 5000 };
	const int err = guard_ask(&guard, question, take, context, NULL);

	guard_stop(&guard);
	return err == -ENOMSG ? -ETIMEDOUT : err;
}
