// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <linux/version.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parse.h"
#include "loader/bpf_demand.h"
#include "loader/bpf_hooks.h"
#include "sys/file.h"

#define COULD_END "and on this kernel a return probe could end it"

int probe_iterate(const struct probe *probe, const char *hook)
{
	struct bpf_link *link =
		bpf_program__attach_iter(probe_hook(probe, hook)->programs[HOOK_ITERATOR], NULL);
	const int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	ssize_t length = -1;
	char nothing;
	int err;

	/* A read gives up after a million objects, and the next goes on from there. */
	while (fd >= 0 && (length = read(fd, &nothing, sizeof(nothing))) < 0 && errno == EAGAIN)
		continue;
	err = length < 0 ? libbpf_failed("run") : 0;
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return err;
}

/* Only when we must, because a command that we start inherits the limit. */
static bool allow_more_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

static int attach(struct bpf_link **link, const struct hook *hook, enum hook_kind kind, int file,
		  u64 offset, u32 pid)
{
	char path[sizeof("/proc/self/fd/2147483647")];

	if (!hook->programs[kind])
		return 0;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	do {
		*link = bpf_program__attach_uprobe(hook->programs[kind], kind == HOOK_URETPROBE,
						   pid ? (pid_t)pid : -1, path, offset);
	} while (!*link && errno == EMFILE && allow_more_files());
	return *link ? 0 : error_errno(errno, "cannot attach a uprobe");
}

int uprobe_attach(struct uprobe *uprobe, const struct probe *probe, const char *hook, int file,
		  u64 offset, u32 pid)
{
	const struct hook *programs = probe_hook(probe, hook);
	int err;

	*uprobe = (struct uprobe){};
	err = attach(&uprobe->on_entry, programs, HOOK_UPROBE, file, offset, pid);
	err = err ?: attach(&uprobe->on_return, programs, HOOK_URETPROBE, file, offset, pid);
	if (err)
		uprobe_detach(uprobe);
	return err;
}

/* A child that only holds our descriptors until it is killed, or we are. */
static pid_t start_holder(void)
{
	const pid_t parent = getpid(), child = fork();

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		pause();
	_exit(0);
}

/*
 * The kernel fails to take a breakpoint out if the closing process is killed just then,
 * and leaves it for good. So the last to close is one that is already on its way out.
 */
static void destroy(struct bpf_link *link)
{
	const pid_t holder = link ? start_holder() : -1;

	bpf_link__destroy(link);
	if (holder < 0)
		return;
	kill(holder, SIGKILL);
	while (waitpid(holder, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* The return probe first: the entry alone is the cheaper one to have left meanwhile. */
void uprobe_detach(struct uprobe *uprobe)
{
	destroy(uprobe->on_return);
	destroy(uprobe->on_entry);
	*uprobe = (struct uprobe){};
}

/* For the sake of shadow stacks Linux 6.11 made the return a system call, which filters then met.
 */
enum uprobe_hazard uprobe_hazard_of(const char *machine, const char *release)
{
	unsigned int major = 0, minor = 0, patch = 0, version;

	if (strcmp(machine, "x86_64") != 0 ||
	    sscanf(release, "%u.%u.%u", &major, &minor, &patch) < 2)
		return HAZARD_NONE;
	/* Older headers let a large patch level spill into the minor. */
	version = KERNEL_VERSION(major, minor, min_u64(patch, UINT8_MAX));
	if (version < KERNEL_VERSION(6, 11, 0))
		return version < KERNEL_VERSION(6, 6, 0) ? HAZARD_NONE : HAZARD_SHADOW_STACK;
	if (version < KERNEL_VERSION(6, 12, 14) ||
	    (version >= KERNEL_VERSION(6, 13, 0) && version < KERNEL_VERSION(6, 13, 3)))
		return HAZARD_SECCOMP;
	return HAZARD_NONE;
}

int uprobe_check_thread(enum uprobe_hazard hazard, const char *status)
{
	const char *seccomp = file_find_key(status, "Seccomp");
	const char *features = file_find_key(status, "x86_Thread_features");

	if (hazard == HAZARD_SECCOMP && seccomp && *seccomp != '0')
		return error_set(EPERM, "it has a seccomp filter, " COULD_END);
	if (hazard == HAZARD_SHADOW_STACK && features && starts_with(features, "shstk"))
		return error_set(EPERM, "it has a shadow stack, " COULD_END);
	return 0;
}
