/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths of a process's QPs. The kernel's reply lacks the QP's own number. */
#ifndef QUERY_QP_H
#define QUERY_QP_H

#include "obj/path.h"
#include "obj/qp_sample.h"
#include "query/query.h"

struct qp_answer {
	char device[DEVICE_NAME_SIZE];
	u32 device_index, pid, fd, handle, port, rqpn;
	u64 lqpn; /* VALUE_UNKNOWN until it is matched */
	struct qp_sample sample;
	struct path path;
};

struct qp_answers {
	struct qp_answer *list;
	size_t count;
};

/* A QP of the same process, from a listing before the query and one after it. */
struct listed_qp {
	u32 device_index, lqpn, rqpn;
	struct qp_sample before, after; /* @before's state is NOT_TOLD if it was not in the first */
	bool is_reliable;
};

/* Its records' data is a struct qp_answer. */
extern const struct schema query_qp_schema;

/* Add to @answers, whose list the caller frees. */
int query_qps_read(struct session *session, const struct query *query, struct qp_answers *answers);
/* Query, match and put. */
int query_qps_run(struct session *session, const struct query *query, struct sink *sink);

/* qp_match.c: give each answer its number, where that is certain. Reorders @qps. */
int qp_answers_match(struct qp_answers *answers, struct listed_qp *qps, size_t count,
		     bool has_two_listings);

#endif
