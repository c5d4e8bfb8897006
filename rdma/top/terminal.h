/* SPDX-License-Identifier: GPL-2.0-only */
/* The screen, the keyboard and the signals that concern them. Only this knows ncurses. */
#ifndef RDMA_TOP_TERMINAL_H
#define RDMA_TOP_TERMINAL_H

#include "rdma/top/frame.h"

/* What terminal_wait() returns, if no key. */
enum {
	TERMINAL_TIME_IS_UP = -1,
	TERMINAL_CHANGED = -2, /* its size, perhaps */
	TERMINAL_ENDED = -3,   /* by a signal or a hang-up */
};

/* Is standard output a terminal that we can draw on? */
bool terminal_is_usable(void);
int terminal_open(void);
/* Leave it as it was found. If a signal ended the wait, that now takes its course. */
void terminal_close(void);

/* An empty frame of the terminal's present size, and showing what was drawn on it. */
struct frame *terminal_begin_frame(void);
int terminal_end_frame(void);

/* Returns a key as view_press() takes it, or one of the above. */
int terminal_wait(u64 deadline);

#endif
