// SPDX-License-Identifier: GPL-2.0-only
/* What is remembered of each QP, for the moment at which it fails. */
#include <stdlib.h>

#include "base/error.h"
#include "rdma/watch/watch.h"

struct known_qp *qp_find(const struct watch *watch, u32 device, u32 lqpn)
{
	return map_get(&watch->qps, port_key(device, lqpn));
}

const struct known_port *qp_far_port(const struct watch *watch, const struct known_qp *qp)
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

static u32 pid_of(const struct watch *watch, const struct known_qp *qp)
{
	const struct holder *holder = map_get(&watch->holders, qp->holder);

	return holder ? holder->party.pid : 0;
}

static void pair(const struct watch *watch, struct known_qp *qp)
{
	const struct known_port *port = qp_far_port(watch, qp);
	struct known_qp *far = port ? qp_find(watch, port->device_index, qp->rqpn) : NULL;

	if (!far || far->rqpn != qp->lqpn || !address_is_known(&far->peer))
		return;
	port = qp_far_port(watch, far);
	if (!port || port->device_index != qp->device)
		return;
	qp->peer_pid = pid_of(watch, far);
	far->peer_pid = pid_of(watch, qp);
}

/* An event names who made a QP, such as rdma_cm or a parent that has ended; a look who uses it. */
static bool is_same(const struct watch *watch, const struct known_qp *qp,
		    const struct known_qp *seen)
{
	if (!qp->holder || (seen->rqpn && qp->rqpn != seen->rqpn))
		return false;
	return qp->holder == seen->holder || watch_has_seen_all(watch, "destroy", qp->seen_at);
}

struct known_qp *qp_remember(struct watch *watch, const struct known_qp *seen, bool is_listed)
{
	struct known_qp *qp = map_get_or_add(&watch->qps, port_key(seen->device, seen->lqpn),
					     sizeof(*qp));
	struct holder *holder;
	bool is_news;

	if (!qp)
		return NULL;
	is_news = !is_same(watch, qp, seen);
	if (is_news)
		*qp = *seen;
	if (is_listed && qp->holder != seen->holder && seen->holder != holder_key(0, 0, "")) {
		qp->holder = seen->holder;
		qp->is_counted_unknown = false;
		is_news = true;
	}
	if (address_is_known(&seen->peer) && !address_is_known(&qp->peer)) {
		qp->peer = seen->peer;
		is_news = true;
	}
	qp->look = watch->look;
	qp->seen_at = seen->seen_at;
	qp->port = seen->port ?: qp->port;
	qp->peer_pid = seen->peer_pid ?: qp->peer_pid;
	memcpy(qp->device_name, seen->device_name, sizeof(qp->device_name));
	if (is_news && !qp->peer_pid)
		pair(watch, qp);
	holder = is_news ? map_get(&watch->holders, qp->holder) : NULL;
	return holder && holder_take_qp(holder, qp) ? NULL : qp;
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
