// SPDX-License-Identifier: GPL-2.0-only
/* The questions about processes and users that no file answers. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/kcmp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/live/sources.h"

static const struct dirent *next_numbered(DIR *folder)
{
	const struct dirent *entry;

	while ((entry = readdir(folder)) && !isdigit((u8)entry->d_name[0]))
		;
	return entry;
}

/* A @device of 0 stands for any character device. */
static int put_descriptors(struct writer *text, u32 pid, dev_t device)
{
	char path[sizeof("/proc/4294967295/fd")];
	const struct dirent *entry;
	struct statx file;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	folder = opendir(path);
	if (!folder)
		return -errno;
	/* Without the flag, a file on a dead server would stop us. */
	while ((entry = next_numbered(folder)))
		if (!statx(dirfd(folder), entry->d_name, AT_STATX_DONT_SYNC, STATX_TYPE, &file) &&
		    S_ISCHR(file.stx_mode) &&
		    (!device || device == makedev(file.stx_rdev_major, file.stx_rdev_minor)))
			put_format(text, "%u %s %u:%u\n", pid, entry->d_name, file.stx_rdev_major,
				   file.stx_rdev_minor);
	closedir(folder);
	return 0;
}

int read_holders(const struct question *question, struct writer *text)
{
	const struct dirent *entry;
	DIR *proc;

	if (question->pid)
		return put_descriptors(text, question->pid, 0);
	proc = opendir("/proc");
	if (!proc)
		return -errno;
	while ((entry = next_numbered(proc)))
		put_descriptors(text, strtoul(entry->d_name, NULL, 10), question->id);
	closedir(proc);
	return 0;
}

int compare_files(const struct question *question, struct writer *text)
{
	int pids[2], fds[2];

	if (sscanf(question->name, "%d %d %d %d", &pids[0], &fds[0], &pids[1], &fds[1]) != 4)
		return -EINVAL;
	return syscall(SYS_kcmp, pids[0], pids[1], KCMP_FILE, fds[0], fds[1]) ? -ENOENT : 0;
}

int find_thread(const struct question *question, struct writer *text)
{
	return kill(question->pid, 0) && errno == ESRCH ? -ESRCH : 0;
}

int check_capability(const struct question *question, struct writer *text)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(question->id)].effective & CAP_TO_MASK(question->id) ? 0 : -EPERM;
}

int read_user(const struct question *question, struct writer *text)
{
	const struct passwd *user = getpwuid(question->id);

	if (!user)
		return -ENOENT;
	put_string(text, user->pw_name);
	return 0;
}
