/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way to the outside world. Code above it cannot tell the running system
 * from a record of one, and `make lint` checks that it takes no other way.
 */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include <time.h>

#include "base/writer.h"
#include "host/question.h"

/* Takes an answer, or an entry of a list, which lasts until it returns. A failure ends the list. */
typedef int answer_fn(struct span answer, void *context);

#define HOST_GAP_SIZE 512

struct host_identity {
	char name[65], release[65];
	time_t time;
	u32 nanoseconds; /* past @time */
};

struct host {
	int (*ask)(struct host *host, const struct question *question, answer_fn *take,
		   void *context);
	/* See devices, netdevs and their files as process @pid does; with 0, as we do again. */
	int (*enter)(struct host *host, u32 pid);
	void (*identify)(struct host *host, struct host_identity *identity);
	/* Monotonic nanoseconds. Read them just after the counters whose time they are. */
	u64 (*now)(struct host *host);
	/* Returns false if the host knows no later time. */
	bool (*wait_until)(struct host *host, u64 time);
	/* Let go of descriptors; the next question opens new ones. */
	void (*rest)(struct host *host);

	u64 interval; /* that each wait takes, whatever is asked for; 0 if any will do */
	bool omits_keys;

	/* A gap is a failure that a caller may have taken for absence. */
	size_t gap_count;	 /* so far */
	char gap[HOST_GAP_SIZE]; /* the first that nobody has told of yet, or empty */
};

/* Replace what @answer holds, which writes to memory. */
int host_read(struct host *host, const struct question *question, struct writer *answer);
/* For a question whose status is all its answer. */
int host_confirm(struct host *host, const struct question *question);

__printf(2, 3) void host_note_gap(struct host *host, const char *format, ...);
/* A refusal that names the first gap since the last call; 0 if there was none. */
int host_take_gap(struct host *host);

/* The host was not asked, or did not answer in time. That always leaves a message. */
static inline bool is_unread(int err)
{
	return err == -ENOMSG;
}

/*
 * The kernel would not tell one thing, which says nothing of the rest: -EOPNOTSUPP
 * if it or the driver never does, and -EREMOTEIO if they failed to.
 */
static inline bool is_refusal(int err)
{
	return err == -EOPNOTSUPP || err == -EREMOTEIO;
}

/*
 * Make the failure of a question a refusal that begins with @format. Our own
 * failures pass, and so does -ENODEV, which says that the device is gone.
 */
__printf(2, 3) int as_refusal(int err, const char *format, ...);
/* Turn a refusal into a warning. */
int unless_refused(int err);

#endif
