// SPDX-License-Identifier: GPL-2.0-only
/* What is remembered of each QP, for the moment at which it fails. */
#include <stdlib.h>

#include "base/error.h"
#include "rdma/watch/watch.h"

struct known_qp *qp_find(const struct watch *watch, u32 device, u32 lqpn)
{
	return map_get(&watch->qps, port_key(device, lqpn));
}

/* The port of this host that @qp leads to, if there is exactly one. */
static const struct known_port *find_far_port(const struct watch *watch, const struct known_qp *qp)
{
	const struct known_port *port, *found = NULL;

	map_for_each(port, &watch->ports) {
		if (!port_has_address(port, &qp->peer))
			continue;
		if (found)
			return NULL;
		found = port;
	}
	return found;
}

static int take_peer_pid(const struct watch *watch, struct known_qp *qp, const struct known_qp *far)
{
	const struct holder *far_holder = map_get(&watch->holders, far->holder);
	struct holder *holder = map_get(&watch->holders, qp->holder);

	qp->peer_pid = far_holder ? far_holder->party.pid : 0;
	return holder ? holder_take_qp(holder, qp) : 0;
}

static int pair(const struct watch *watch, struct known_qp *qp)
{
	const struct known_port *port = find_far_port(watch, qp);
	struct known_qp *far = port ? qp_find(watch, port->device_index, qp->rqpn) : NULL;

	if (!far || far->rqpn != qp->lqpn || !address_is_known(&far->peer))
		return 0;
	port = find_far_port(watch, far);
	if (!port || port->device_index != qp->device)
		return 0;
	return take_peer_pid(watch, qp, far) ?: take_peer_pid(watch, far, qp);
}

struct known_qp *qp_remember(struct watch *watch, const struct known_qp *seen)
{
	struct known_qp *qp = map_get_or_add(&watch->qps, port_key(seen->device, seen->lqpn),
					     sizeof(*qp));
	struct holder *holder = map_get(&watch->holders, seen->holder);
	bool is_news;

	if (!qp)
		return NULL;
	is_news = qp->holder != seen->holder || (seen->rqpn && qp->rqpn != seen->rqpn);
	if (is_news)
		*qp = *seen;
	qp->look = watch->look;
	memcpy(qp->device_name, seen->device_name, sizeof(qp->device_name));
	qp->port = seen->port ?: qp->port;
	if (address_is_known(&seen->peer) && !address_is_known(&qp->peer)) {
		qp->peer = seen->peer;
		is_news = true;
	}
	if (seen->peer_pid && !qp->peer_pid) {
		qp->peer_pid = seen->peer_pid;
		is_news = true;
	}
	if (is_news && ((!qp->peer_pid && pair(watch, qp)) || holder_take_qp(holder, qp)))
		return NULL;
	return qp;
}

struct incident qp_incident(const struct watch *watch, const struct known_qp *qp,
			    enum watch_event event, u64 time_ns)
{
	struct incident incident = incident_on(event, qp->device_name, qp->port, time_ns);
	const struct holder *holder = map_get(&watch->holders, qp->holder);

	incident.lqpn = qp->lqpn == NO_NUMBER ? 0 : qp->lqpn;
	incident.rqpn = qp->rqpn;
	incident.peer = qp->peer;
	incident.peer_pid = qp->peer_pid;
	if (holder)
		incident.party = holder->party;
	return incident;
}

static void add_ports(struct watch *watch, const struct known_qp *qp, struct incident *failure)
{
	const struct known_port *near = port_as_of_now(watch, qp->device, qp->port);
	const struct known_port *far = find_far_port(watch, qp);

	if (near && near->fault)
		incident_explain(failure, "its port is %s", near->fault);
	if (far && far != near)
		far = port_as_of_now(watch, far->device_index, far->number);
	if (far && far != near && far->fault)
		incident_explain(failure, "the peer's port is %s", far->fault);
}

static void add_end_of_peer(const struct watch *watch, struct incident *failure)
{
	const struct holder *peer = map_get(&watch->holders, failure->peer_pid);
	struct writer end = WRITER_TO_MEMORY;

	if (!peer || !peer->ended_at || peer->ended_at > failure->time_ns)
		return;
	holder_put_end(&end, peer);
	incident_explain(failure, "the peer's process %s", writer_string(&end));
	writer_free(&end);
}

int qp_report_failure(struct watch *watch, struct known_qp *qp, const char *cause, u64 time_ns)
{
	struct incident failure = qp_incident(watch, qp, EVENT_QP_FAILED, time_ns);
	struct holder *holder = map_get(&watch->holders, qp->holder);

	if (qp->is_in_error)
		return 0;
	qp->is_in_error = true;
	if (!cause && holder && holder->cq_failed_at &&
	    time_ns - holder->cq_failed_at < NS_PER_SECOND)
		cause = "a CQ of its process has just overrun, or failed";
	incident_explain(&failure, "%s", cause ?: "its driver does not say why");
	add_ports(watch, qp, &failure);
	add_end_of_peer(watch, &failure);
	if (holder)
		holder_take_failure(holder, &failure);
	return log_put_qp(&watch->log, &failure, "has failed");
}

struct cut_off {
	const struct known_qp *example;
	u64 count;
};

static int report_cut_off(struct watch *watch, const struct cut_off *cut, const char *fault,
			  u64 time_ns)
{
	struct incident incident = qp_incident(watch, cut->example, EVENT_QP_CUT_OFF, time_ns);
	struct writer words = WRITER_TO_MEMORY;
	int err;

	if (cut->count > 1)
		put_format(&words, "and %llu more are cut off", cut->count - 1);
	else
		put_string(&words, "is cut off");
	incident_explain(&incident, "its port is %s", fault);
	err = log_put_qp(&watch->log, &incident, writer_string(&words));
	writer_free(&words);
	return err;
}

int qps_report_cut_off(struct watch *watch, const struct known_port *port, u64 time_ns)
{
	struct map by_holder = {};
	const struct known_qp *qp;
	struct cut_off *cut;
	int err = 0;

	map_for_each(qp, &watch->qps) {
		if (err || qp->device != port->device_index || qp->port != port->number ||
		    !qp->rqpn || qp->is_in_error)
			continue;
		cut = map_get_or_add(&by_holder, qp->holder, sizeof(*cut));
		if (cut)
			*cut = (struct cut_off){ qp, cut->count + 1 };
		else
			err = -ENOMEM;
	}
	map_for_each(cut, &by_holder)
		err = err ?: report_cut_off(watch, cut, port->fault, time_ns);
	map_clear(&by_holder, free);
	return err;
}
