/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Has a child process put questions that may never be answered. Only a fatal signal
 * ends a wait for a kernel lock, and a wait for firmware not even that.
 */
#ifndef LIVE_GUARD_H
#define LIVE_GUARD_H

#include <stdio.h>

#include "host/host.h"

/* Set the first three, and zero the rest. */
struct guard {
	int (*ask)(const struct question *question, answer_fn *take, void *context);
	/* Of silence, after which the child is given up. Each hang halves it, to the least. */
	unsigned int limit_ms, least_limit_ms;
	/* Optional: the child closes what it inherits, which might keep a probe attached. */
	bool needs_no_files;

	unsigned int hang_count;
	pid_t child;
	FILE *replies;
};

/*
 * Returns -ENOMSG if the child was given up; the next question gets a new one. Its
 * warnings become lines of @warnings. The last error is its message, or else empty.
 */
int guard_ask(struct guard *guard, const struct question *question, answer_fn *take, void *context,
	      struct writer *warnings);
void guard_stop(struct guard *guard);
/* The same, and the next question gets the full limit again. */
void guard_reset(struct guard *guard);

#endif
