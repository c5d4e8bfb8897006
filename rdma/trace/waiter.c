// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/writer.h"
#include "rdma/trace/waiter.h"

/* As a shell has them. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128
#define GRACE_NS (WAITER_GRACE_SECONDS * NS_PER_SECOND)
#define WRITE_PERIOD_MS 100

/* The one that is open. */
static struct waiter *current;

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
	waiter->has_spawned = true;
	if (code && waiter->serves_command)
		waiter->status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (code)
		return error_errno(code, "cannot run '%s'", command[0]);
	waiter->child = child;
	return 0;
}

static void end_trace(struct waiter *waiter)
{
	waiter->over_since = waiter->over_since ?: clock_now();
}

static void take_status(struct waiter *waiter, int status)
{
	if (!waiter->over_since || waiter->serves_command)
		waiter->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						     STATUS_SIGNALLED + WTERMSIG(status);
	waiter->child = 0;
	end_trace(waiter);
}

static void reap(struct waiter *waiter)
{
	const pid_t wanted = waiter->serves_command ? -1 : waiter->child;
	int status;

	for (pid_t ended; wanted && (ended = waitpid(wanted, &status, WNOHANG)) > 0;)
		if (ended == waiter->child)
			take_status(waiter, status);
}

/* If so, Ctrl-C has reached the command too, and many take a second signal as "abort". */
static bool shares_terminal(const struct waiter *waiter)
{
	return getpgid(waiter->child) == getpgrp();
}

static void take_signal(struct waiter *waiter, const struct signalfd_siginfo *info)
{
	const bool is_typed = info->ssi_code == SI_KERNEL && info->ssi_signo != SIGHUP;

	waiter->saw_ctrl_c |= is_typed && info->ssi_signo == SIGINT;
	if (waiter->serves_command && waiter->child) {
		if (!is_typed || !shares_terminal(waiter))
			kill(waiter->child, (int)info->ssi_signo);
		return;
	}
	end_trace(waiter);
	waiter->is_impatient = clock_now() - waiter->over_since > GRACE_NS;
}

static void look_for_end(struct waiter *waiter)
{
	struct signalfd_siginfo info;

	while (read(waiter->signal_fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			reap(waiter);
		else
			take_signal(waiter, &info);
	}
	if (waiter->deadline && clock_now() >= waiter->deadline)
		end_trace(waiter);
}

static bool is_out_of_patience(struct waiter *waiter, bool has_progressed)
{
	look_for_end(waiter);
	if (has_progressed || !waiter->over_since)
		waiter->stalled_since = 0;
	else if (!waiter->stalled_since)
		waiter->stalled_since = clock_now();
	return waiter->is_impatient ||
	       (waiter->stalled_since && clock_now() - waiter->stalled_since > GRACE_NS);
}

static void interrupt_write(int signal_number)
{
}

/* The command shares the descriptor, so it cannot be made non-blocking: an alarm breaks in. */
static ssize_t write_for_a_while(int fd, const void *bytes, size_t length)
{
	const struct timeval period = { .tv_usec = WRITE_PERIOD_MS * 1000L };
	ssize_t written;
	int code;

	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	written = write(fd, bytes, length);
	code = errno;
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	if (written < 0 && code == EAGAIN) {
		poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, WRITE_PERIOD_MS);
		code = EINTR;
	}
	errno = code;
	return written;
}

static ssize_t write_with_limit(int fd, const void *bytes, size_t length)
{
	const ssize_t written = write_for_a_while(fd, bytes, length);

	if (written < 0 && errno != EINTR)
		return written;
	if (written == (ssize_t)length) {
		current->stalled_since = 0;
		return written;
	}
	if (!is_out_of_patience(current, written > 0))
		return written > 0 ? written : 0;
	current->has_given_up = true;
	errno = ETIMEDOUT;
	return -1;
}

/* Under nohup(1) a hang-up is none of our business. */
static void choose_signals(sigset_t *signals, bool serves_command)
{
	struct sigaction hang_up;

	sigemptyset(signals);
	sigaddset(signals, SIGINT);
	sigaddset(signals, SIGQUIT);
	sigaddset(signals, SIGTERM);
	sigaddset(signals, SIGCHLD);
	if (sigaction(SIGHUP, NULL, &hang_up) || hang_up.sa_handler != SIG_IGN)
		sigaddset(signals, SIGHUP);
	/* By these a batch system warns a job that its time is running out. */
	if (serves_command) {
		sigaddset(signals, SIGUSR1);
		sigaddset(signals, SIGUSR2);
	}
}

int waiter_open(struct waiter *waiter, bool serves_command)
{
	struct stat output;
	sigset_t signals;

	*waiter = (struct waiter){ .pipe_fd = -1, .serves_command = serves_command };
	if (!fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode))
		waiter->pipe_fd = STDOUT_FILENO;
	choose_signals(&signals, serves_command);
	waiter->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (waiter->signal_fd < 0)
		return error_errno(errno, "cannot wait for signals");
	/* So that its processes stay our descendants when their parents end. */
	if (serves_command)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* If our parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, &waiter->old_mask);

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt_write },
		  &waiter->old_alarm);
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	current = waiter;
	writer_set_write(write_with_limit);
	return 0;
}

int waiter_wait(struct waiter *waiter, const int events[WAITER_MAX_FDS], u64 nanoseconds)
{
	const struct timespec limit = { nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND };
	struct pollfd fds[2 + WAITER_MAX_FDS] = {
		{ .fd = waiter->pipe_fd },
		{ .fd = waiter->signal_fd, .events = POLLIN },
	};

	for (size_t i = 0; i < WAITER_MAX_FDS; i++)
		fds[2 + i] = (struct pollfd){ .fd = events[i], .events = POLLIN };
	if (!waiter->over_since && ppoll(fds, ARRAY_SIZE(fds), &limit, NULL) < 0 && errno != EINTR)
		return error_errno(errno, "cannot wait for events");
	look_for_end(waiter);
	if (waiter->over_since || !(fds[0].revents & POLLERR))
		return 0;
	/* The reader has gone, and the next record may be long in coming. */
	raise(SIGPIPE);
	return error_errno(EPIPE, "cannot write the output");
}

static void outlast_command(struct waiter *waiter)
{
	while (waiter->child) {
		poll(&(struct pollfd){ .fd = waiter->signal_fd, .events = POLLIN }, 1, -1);
		look_for_end(waiter);
	}
	/* This drops one that is pending, which would take the place of the command's status. */
	signal(SIGPIPE, signal(SIGPIPE, SIG_IGN));
	prctl(PR_SET_CHILD_SUBREAPER, 0);
}

void waiter_close(struct waiter *waiter)
{
	sigset_t until_reaped = waiter->old_mask;

	writer_set_write(NULL);
	current = NULL;
	sigaction(SIGALRM, &waiter->old_alarm, NULL);
	/* A request to stop that came twice, as timeout(1) sends it, has been met. */
	end_trace(waiter);
	look_for_end(waiter);
	if (waiter->serves_command)
		outlast_command(waiter);
	close(waiter->signal_fd);
	if (waiter->child && !(waiter->saw_ctrl_c && shares_terminal(waiter)))
		kill(waiter->child, SIGTERM);
	if (waiter->child) {
		kill(waiter->child, SIGCONT);
		/* Another Ctrl-C gets the user away from a command that will not end. */
		sigaddset(&until_reaped, SIGPIPE);
		sigprocmask(SIG_SETMASK, &until_reaped, NULL);
		waitpid(waiter->child, NULL, 0);
	}
	sigprocmask(SIG_SETMASK, &waiter->old_mask, NULL);
}
