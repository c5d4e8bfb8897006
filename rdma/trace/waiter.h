/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace waits for: events, a time, a signal, the end of a command, or its reader. */
#ifndef RDMA_TRACE_WAITER_H
#define RDMA_TRACE_WAITER_H

#include <signal.h>

#include "base/clock.h"

/* Once the trace is over, so long may a reader take nothing before it is given up. */
#define WAITER_GRACE_SECONDS 3
#define WAITER_MAX_FDS 3

struct waiter {
	sigset_t old_mask;
	struct sigaction old_alarm;
	int signal_fd;
	int pipe_fd; /* standard output if it is a pipe, or else -1 */
	pid_t child; /* 0 unless the command is running */
	int status;  /* of a command that ended by itself, as a shell gives it */
	/* On clock_now(), or 0: */
	u64 deadline;
	u64 over_since;
	u64 stalled_since; /* counts only once it is over */
	bool serves_command;
	bool has_spawned;  /* or has tried to */
	bool saw_ctrl_c;   /* typed on a terminal, not sent with kill(2) */
	bool is_impatient; /* asked to stop again, long after it was over */
	bool has_given_up; /* on a write */
};

/*
 * From here on signals end the trace, not the process, and also while a write blocks.
 * If it @serves_command, they go on to the command instead, and nothing else ends that.
 */
int waiter_open(struct waiter *waiter, bool serves_command);
/* Start @command with @output as its standard output. */
int waiter_spawn(struct waiter *waiter, char *const *command, int output);
/* Sleep until one of @events is readable or the trace is over, for @nanoseconds at most. */
int waiter_wait(struct waiter *waiter, const int events[WAITER_MAX_FDS], u64 nanoseconds);
/* End a command that is still running, and wait for it. A closed pipe then raises SIGPIPE. */
void waiter_close(struct waiter *waiter);

#endif
