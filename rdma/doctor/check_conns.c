// SPDX-License-Identifier: GPL-2.0-only
/* Are the connections of the process that was asked about stalled, or have they failed? */
#include "rdma/doctor/check.h"

/* The rest are counted. */
#define MAX_NAMED 3

static void report(const struct conn *conn, struct findings *findings)
{
	struct writer text = WRITER_TO_MEMORY;
	/* A disconnect leaves a QP in ERR too. */
	const bool may_be_routine = conn->status == CONN_FAILED && !conn->failure;

	conn_put_sentence(&text, conn);
	found(findings, may_be_routine ? SEVERITY_NOTE : SEVERITY_WARNING, "%s",
	      writer_string(&text));
	writer_free(&text);
	if (conn->status == CONN_STALLED)
		remedy(findings,
		       "look at the peer: 'rdma conn query' here, or 'rdma -S FOLDER conn' with a snapshot of each host");
	else
		remedy(findings,
		       "the program must connect again; 'rdma -d conn pid %u query' shows the path that it had",
		       conn->owner->pid);
}

static void check_status(const struct facts *facts, enum conn_status status,
			 struct findings *findings)
{
	size_t count = 0;

	for (size_t i = 0; i < facts->conns.count; i++) {
		const struct conn *conn = facts->conns.list[i];

		if (conn->owner->pid != facts->pid || conn->status != status ||
		    conn_was_closed(conn) ||
		    (facts->device && conn->port->device->index != facts->device->index))
			continue;
		about(findings, "pid %u (%s)", facts->pid, conn->owner->name);
		if (++count <= MAX_NAMED)
			report(conn, findings);
	}
	if (count <= MAX_NAMED)
		return;
	found(findings, SEVERITY_NOTE, "so it is with %zu more of its QPs", count - MAX_NAMED);
	remedy(findings, "see them all: rdma conn pid %u", facts->pid);
}

void check_stalled_qps(const struct facts *facts, struct findings *findings)
{
	check_status(facts, CONN_STALLED, findings);
}

void check_failed_qps(const struct facts *facts, struct findings *findings)
{
	check_status(facts, CONN_FAILED, findings);
}
