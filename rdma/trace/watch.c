// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/watch.h"

#define STATUS_SIGNALLED 128

int watch_open(struct watch *watch)
{
	sigset_t signals;

	*watch = (struct watch){};
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);

	watch->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->signal_fd < 0)
		return error_errno(errno, "cannot watch for signals");
	/* If our parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &watch->old_mask);
	return 0;
}

int watch_spawn(struct watch *watch, char *const *command, int output)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t child;
	int code;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &watch->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	code = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	if (!code)
		code = posix_spawnp(&child, command[0], &files, &attributes, command, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (code)
		return error_errno(code, "cannot run '%s'", command[0]);
	watch->child = child;
	return 0;
}

static void reap(struct watch *watch)
{
	int status;

	if (!watch->child || waitpid(watch->child, &status, WNOHANG) <= 0)
		return;
	watch->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					    STATUS_SIGNALLED + WTERMSIG(status);
	watch->child = 0;
	watch->is_over = true;
}

static int take_signal(struct watch *watch)
{
	struct signalfd_siginfo info;

	if (read(watch->signal_fd, &info, sizeof(info)) < 0)
		return error_errno(errno, "cannot read a signal");
	if (info.ssi_signo == SIGCHLD) {
		reap(watch);
		return 0;
	}
	watch->saw_ctrl_c = info.ssi_code == SI_KERNEL;
	watch->is_over = true;
	return 0;
}

int watch_wait(struct watch *watch, int fd, u64 nanoseconds)
{
	const struct timespec limit = { nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND };
	struct pollfd fds[] = {
		{ .fd = watch->signal_fd, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};

	if (ppoll(fds, ARRAY_SIZE(fds), &limit, NULL) < 0)
		return errno == EINTR ? 0 : error_errno(errno, "cannot wait for events");
	return fds[0].revents ? take_signal(watch) : 0;
}

void watch_close(struct watch *watch)
{
	struct signalfd_siginfo info;

	/* A request to stop that came twice, as timeout(1) sends it, has been met. */
	while (read(watch->signal_fd, &info, sizeof(info)) > 0)
		;
	/* Ctrl-C reaches the command too, and many take a second signal as "abort". */
	if (watch->child && !(watch->saw_ctrl_c && getpgid(watch->child) == getpgrp()))
		kill(watch->child, SIGTERM);
	close(watch->signal_fd);
	/* First, so that another Ctrl-C gets the user away from a command that will not end. */
	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
	if (watch->child)
		waitpid(watch->child, NULL, 0);
}
