/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace waits for: events, a time, a signal, or the end of a command. */
#ifndef RDMA_TRACE_WATCH_H
#define RDMA_TRACE_WATCH_H

#include <signal.h>

#include "base/clock.h"

struct watch {
	sigset_t old_mask;
	int signal_fd;
	pid_t child; /* 0 unless the command is running */
	int status;  /* of a command that ended by itself, as a shell gives it */
	bool is_over;
	bool saw_ctrl_c; /* typed on a terminal, not sent with kill(2) */
};

/* From here on SIGINT and SIGTERM end the trace, not the process. */
int watch_open(struct watch *watch);
/* Start @command with @output as its standard output. */
int watch_spawn(struct watch *watch, char *const *command, int output);
/* Sleep until @fd is readable or @watch->is_over, for @nanoseconds at most. */
int watch_wait(struct watch *watch, int fd, u64 nanoseconds);
/* End a command that is still running, and wait for it. */
void watch_close(struct watch *watch);

#endif
