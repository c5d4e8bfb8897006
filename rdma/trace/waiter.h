/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace waits for: events, a time, a signal, or the end of a command. */
#ifndef RDMA_TRACE_WAITER_H
#define RDMA_TRACE_WAITER_H

#include <signal.h>

#include "base/clock.h"

struct waiter {
	sigset_t old_mask;
	int signal_fd;
	pid_t child; /* 0 unless the command is running */
	int status;  /* of a command that ended by itself, as a shell gives it */
	bool is_over;
	bool saw_ctrl_c; /* typed on a terminal, not sent with kill(2) */
};

/* From here on SIGINT and SIGTERM end the trace, not the process. */
int waiter_open(struct waiter *waiter);
/* Start @command with @output as its standard output. */
int waiter_spawn(struct waiter *waiter, char *const *command, int output);
/* Sleep until @fd is readable or @waiter->is_over, for @nanoseconds at most. */
int waiter_wait(struct waiter *waiter, int fd, u64 nanoseconds);
/* End a command that is still running, and wait for it. */
void waiter_close(struct waiter *waiter);

#endif
