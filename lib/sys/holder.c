// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sys/holder.h"

static const struct dirent *next_numbered(DIR *folder)
{
	const struct dirent *entry;

	while ((entry = readdir(folder)) && !isdigit((u8)entry->d_name[0]))
		;
	return entry;
}

static DIR *open_descriptors(u32 pid)
{
	char path[sizeof("/proc/4294967295/fd")];

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	return opendir(path);
}

static int visit_descriptors(DIR *folder, u32 pid, holder_fn *visit, void *context)
{
	const struct dirent *entry;
	int result = 0;

	while (!result && (entry = next_numbered(folder))) {
		struct holder holder = { .pid = pid, .fd = atoi(entry->d_name) };
		struct statx file;

		/* Without the flag, a file on a dead server would stop us. */
		if (statx(dirfd(folder), entry->d_name, AT_STATX_DONT_SYNC, STATX_TYPE, &file) ||
		    !S_ISCHR(file.stx_mode))
			continue;
		holder.device = makedev(file.stx_rdev_major, file.stx_rdev_minor);
		result = visit(&holder, context);
	}
	closedir(folder);
	return result;
}

int holders_in_process(u32 pid, holder_fn *visit, void *context)
{
	DIR *folder = open_descriptors(pid);

	return folder ? visit_descriptors(folder, pid, visit, context) : -errno;
}

int holders_in_system(holder_fn *visit, void *context)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	int result = 0;

	if (!proc)
		return 0;
	while (!result && (entry = next_numbered(proc))) {
		const u32 pid = strtoul(entry->d_name, NULL, 10);
		DIR *folder = open_descriptors(pid);

		if (folder)
			result = visit_descriptors(folder, pid, visit, context);
	}
	closedir(proc);
	return result;
}

bool holders_share_file(const struct holder *a, const struct holder *b)
{
	return syscall(SYS_kcmp, a->pid, b->pid, KCMP_FILE, a->fd, b->fd) == 0;
}
