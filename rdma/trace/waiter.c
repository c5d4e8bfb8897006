// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/waiter.h"

#define STATUS_SIGNALLED 128

int waiter_open(struct waiter *waiter)
{
	sigset_t signals;

	*waiter = (struct waiter){};
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);

	waiter->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (waiter->signal_fd < 0)
		return error_errno(errno, "cannot waiter for signals");
	/* If our parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &waiter->old_mask);
	return 0;
}

int waiter_spawn(struct waiter *waiter, char *const *command, int output)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t child;
	int code;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &waiter->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	code = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	if (!code)
		code = posix_spawnp(&child, command[0], &files, &attributes, command, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (code)
		return error_errno(code, "cannot run '%s'", command[0]);
	waiter->child = child;
	return 0;
}

static void reap(struct waiter *waiter)
{
	int status;

	if (!waiter->child || waitpid(waiter->child, &status, WNOHANG) <= 0)
		return;
	waiter->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					     STATUS_SIGNALLED + WTERMSIG(status);
	waiter->child = 0;
	waiter->is_over = true;
}

static int take_signal(struct waiter *waiter)
{
	struct signalfd_siginfo info;

	if (read(waiter->signal_fd, &info, sizeof(info)) < 0)
		return error_errno(errno, "cannot read a signal");
	if (info.ssi_signo == SIGCHLD) {
		reap(waiter);
		return 0;
	}
	waiter->saw_ctrl_c = info.ssi_code == SI_KERNEL;
	waiter->is_over = true;
	return 0;
}

int waiter_wait(struct waiter *waiter, int fd, u64 nanoseconds)
{
	const struct timespec limit = { nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND };
	struct pollfd fds[] = {
		{ .fd = waiter->signal_fd, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};

	if (ppoll(fds, ARRAY_SIZE(fds), &limit, NULL) < 0)
		return errno == EINTR ? 0 : error_errno(errno, "cannot wait for events");
	return fds[0].revents ? take_signal(waiter) : 0;
}

void waiter_close(struct waiter *waiter)
{
	struct signalfd_siginfo info;

	/* A request to stop that came twice, as timeout(1) sends it, has been met. */
	while (read(waiter->signal_fd, &info, sizeof(info)) > 0)
		;
	/* Ctrl-C reaches the command too, and many take a second signal as "abort". */
	if (waiter->child && !(waiter->saw_ctrl_c && getpgid(waiter->child) == getpgrp()))
		kill(waiter->child, SIGTERM);
	close(waiter->signal_fd);
	/* First, so that another Ctrl-C gets the user away from a command that will not end. */
	sigprocmask(SIG_SETMASK, &waiter->old_mask, NULL);
	if (waiter->child)
		waitpid(waiter->child, NULL, 0);
}
