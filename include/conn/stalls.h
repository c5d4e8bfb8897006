/* SPDX-License-Identifier: GPL-2.0-only */
/* Which QPs are stalled, for a command that lists them anyway and must spare the firmware. */
#ifndef CONN_STALLS_H
#define CONN_STALLS_H

#include "conn/conn.h"

/* Zeroed, it has not looked yet. */
struct stalls {
	struct conns conns;
	u64 time;	     /* of the last look */
	u64 paid_time;	     /* when the budget will have covered all looks so far */
	bool has_copies;     /* the last call has left its listings of QPs in the session */
	const char *no_look; /* why there is none to go by, if that is not for lack of trying */
};

/*
 * Look again, if that is due. These two warn of nothing and fail only for lack of memory:
 * the caller's own listings meet the same trouble, and stalls_judge() says what it has cost.
 */
int stalls_update(struct stalls *stalls, struct session *session, const struct scope *scope);
/* For a command that ends: look twice, unless the first look settles all. */
int stalls_measure(struct stalls *stalls, struct session *session, const struct scope *scope);
/*
 * 1 if @qp of process @pid is stalled, 0 if it is not, or else -EOPNOTSUPP with the reason.
 * @data is the struct stalls.
 */
int stalls_judge(const void *data, const struct object *qp, u32 pid);
void stalls_free(struct stalls *stalls);

#endif
