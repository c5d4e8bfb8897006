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

#include "base/array.h"
#include "lib/live/sources.h"

struct descriptor {
	u32 pid, fd, major, minor;
	size_t place, file;
};

struct descriptors {
	struct descriptor *list;
	size_t count;
};

static const struct dirent *next_numbered(DIR *folder)
{
	const struct dirent *entry;

	while ((entry = readdir(folder)) && !isdigit((u8)entry->d_name[0]))
		;
	return entry;
}

/* A @device of 0 stands for any character device. */
static int add_descriptors(struct descriptors *all, u32 pid, dev_t device)
{
	char path[sizeof("/proc/4294967295/fd")];
	const struct dirent *entry;
	struct descriptor *new;
	struct statx file;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	folder = opendir(path);
	if (!folder)
		return -errno;
	while ((entry = next_numbered(folder))) {
		/* Without the flag, a file on a dead server would stop us. */
		if (statx(dirfd(folder), entry->d_name, AT_STATX_DONT_SYNC, STATX_TYPE, &file) ||
		    !S_ISCHR(file.stx_mode) ||
		    (device && device != makedev(file.stx_rdev_major, file.stx_rdev_minor)))
			continue;
		new = array_add(all->list, all->count);
		if (!new)
			break;
		*new = (struct descriptor){ pid, strtoul(entry->d_name, NULL, 10),
					    file.stx_rdev_major, file.stx_rdev_minor, all->count };
	}
	closedir(folder);
	return entry ? -ENOMEM : 0;
}

/* A process that is closed to us, or has just gone, is passed over. */
static int add_all_descriptors(struct descriptors *all, dev_t device)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	int err = 0;

	if (!proc)
		return -errno;
	while (!err && (entry = next_numbered(proc))) {
		err = add_descriptors(all, strtoul(entry->d_name, NULL, 10), device);
		if (err == -EACCES || err == -EPERM || err == -ENOENT || err == -ESRCH)
			err = 0;
	}
	closedir(proc);
	return err;
}

static int compare_places(const void *a, const void *b)
{
	return compare_u64(((const struct descriptor *)a)->place,
			   ((const struct descriptor *)b)->place);
}

/* Two that the kernel will not compare count as different. */
static int compare_files(const void *left, const void *right)
{
	const struct descriptor *a = left, *b = right;
	const long order = syscall(SYS_kcmp, a->pid, b->pid, KCMP_FILE, a->fd, b->fd);

	return order < 0 ? compare_places(a, b) : order == 1 ? -1 : order;
}

static void number_files(struct descriptor *list, size_t count)
{
	qsort(list, count, sizeof(*list), compare_files);
	for (size_t i = 1; i < count; i++)
		list[i].file = list[i - 1].file + !!compare_files(&list[i - 1], &list[i]);
	qsort(list, count, sizeof(*list), compare_places);
}

int read_holders(const struct question *question, struct writer *text)
{
	struct descriptors all = {};
	const int err = question->pid ? add_descriptors(&all, question->pid, 0) :
					add_all_descriptors(&all, question->id);

	if (all.count)
		number_files(all.list, all.count);
	array_for_each(each, all.list, all.count)
		put_format(text, "%u %u %u:%u %zu\n", each->pid, each->fd, each->major, each->minor,
			   each->file);
	free(all.list);
	return err;
}

int find_named(const struct question *question, struct writer *text)
{
	char path[sizeof("/proc//comm") + NAME_MAX];
	struct writer name = WRITER_TO_MEMORY;
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return -errno;
	while ((entry = next_numbered(proc))) {
		snprintf(path, sizeof(path), "/proc/%s/comm", entry->d_name);
		name.length = 0;
		put_char(&name, '/');
		if (read_file(&(const struct question){ .name = path }, &name) || name.length < 3)
			continue;
		name.data[name.length - 1] = '/';
		if (strstr(question->name, writer_string(&name)))
			put_format(text, "%s/", entry->d_name);
	}
	closedir(proc);
	writer_free(&name);
	return 0;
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
