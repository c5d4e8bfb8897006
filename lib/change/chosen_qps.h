/* SPDX-License-Identifier: GPL-2.0-only */
/* The QPs of a port that a struct qp_choice means, with their owners and counter sets. */
#ifndef LIB_CHANGE_CHOSEN_QPS_H
#define LIB_CHANGE_CHOSEN_QPS_H

#include "change/change.h"
#include "lib/change/set_report.h"

/* QPs that belong in one set. */
struct qp_group {
	size_t order;
	struct set_owner owner;
	char name[]; /* what that points to */
};

struct known_set {
	u32 cntn;
	size_t size; /* 0 if it is too large for the kernel to tell */
	bool is_manual;
};

struct chosen_qp {
	const struct qp_group *group; /* NULL if its owner is unknown */
	const struct known_set *set;  /* NULL if it is in none that we can read */
	u32 lqpn;
	u64 state;
};

struct chosen_qps {
	struct chosen_qp *list; /* by group, then by set, and the unbound last */
	size_t count;
	struct map groups, sets;
	size_t portless; /* chosen too, but they cannot join a set yet */
	size_t unowned;	 /* on the port, whether chosen or not */
};

/* Free them even after a failure. */
int chosen_qps_read(struct session *session, const struct scope *port,
		    const struct qp_choice *choice, struct chosen_qps *qps);
void chosen_qps_free(struct chosen_qps *qps);
/* The error for a job, cgroup or process that has no QP on the port. */
int refuse_empty_choice(struct session *session, const struct scope *port,
			const struct qp_choice *choice);

#endif
