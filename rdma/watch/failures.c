// SPDX-License-Identifier: GPL-2.0-only
/* A QP's failure waits a moment for its line: rxe tells of a lost link only after its QPs. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/watch/watch.h"

#define MAX_WAITING 4096
/* The QP of a port's management, which nobody would call a job. */
#define LAST_SPECIAL_QPN 1

struct failure {
	struct known_qp qp; /* which may be gone by then */
	struct failure_facts facts;
};

static const char *fault_at(const struct known_port *port, u64 time_ns)
{
	if (!port || !port->last_fault || port->down_at > time_ns + FAILURE_HOLD_NS)
		return NULL;
	return port->fault || port->up_at > time_ns ? port->last_fault : NULL;
}

static void add_ports(const struct watch *watch, const struct failure *failure,
		      struct incident *line)
{
	const struct known_qp *qp = &failure->qp;
	const struct known_port *near = map_get(&watch->ports, port_key(qp->device, qp->port));
	const struct known_port *far = qp_far_port(watch, qp);
	const char *fault = failure->facts.port_fault ?: fault_at(near, line->time_ns);

	if (fault)
		incident_explain(line, "its port is %s", fault);
	fault = far == near ? NULL : fault_at(far, line->time_ns);
	if (fault)
		incident_explain(line, "the peer's port is %s", fault);
}

static void add_end_of_peer(const struct watch *watch, struct incident *line)
{
	const struct holder *peer = map_get(&watch->holders, line->peer_pid);
	struct writer end = WRITER_TO_MEMORY;

	if (!peer || !peer->ended_at || peer->ended_at > line->time_ns)
		return;
	holder_put_end(&end, peer);
	incident_explain(line, "the peer's process %s", writer_string(&end));
	writer_free(&end);
}

static int report(struct watch *watch, const struct failure *failure)
{
	const struct failure_facts *facts = &failure->facts;
	struct incident line = qp_incident(watch, &failure->qp, EVENT_QP_FAILED, facts->time_ns);
	struct holder *holder = map_get(&watch->holders, failure->qp.holder);

	if (facts->cause)
		incident_explain(&line, "%s", facts->cause);
	else if (holder && holder->cq_failed_at &&
		 llabs((s64)(facts->time_ns - holder->cq_failed_at)) < (s64)NS_PER_SECOND)
		incident_explain(&line, "a CQ of its process has just overrun, or failed");
	add_ports(watch, failure, &line);
	add_end_of_peer(watch, &line);
	if (!*line.cause)
		incident_explain(&line, "its driver does not say why");
	if (failure->qp.lqpn <= LAST_SPECIAL_QPN)
		line.level = LEVEL_WARNING;
	if (holder)
		holder_take_failure(holder, &line);
	return log_put_qp(&watch->log, &line, "has failed");
}

int failures_report(struct watch *watch, u64 until)
{
	size_t kept = 0;
	int err = 0;

	array_for_each(failure, watch->failures, watch->failure_count) {
		if (failure->facts.time_ns > until)
			watch->failures[kept++] = *failure;
		else
			err = err ?: report(watch, failure);
	}
	watch->failure_count = kept;
	return err;
}

int failures_add(struct watch *watch, struct known_qp *qp, struct failure_facts facts)
{
	struct failure *failure;

	if (qp->is_in_error)
		return 0;
	qp->is_in_error = true;
	failure = array_add(watch->failures, watch->failure_count);
	if (!failure)
		return -ENOMEM;
	*failure = (struct failure){ *qp, facts };
	return watch->failure_count < MAX_WAITING ? 0 : failures_report(watch, UINT64_MAX);
}
