// SPDX-License-Identifier: GPL-2.0-only
/* What the BPF programs tell. */
#include <stdlib.h>

#include "base/error.h"
#include "rdma/trace/cm.h"
#include "rdma/trace/mr.h"
#include "rdma/trace/qp.h"
#include "rdma/watch/watch.h"

static struct path path_of(const struct qp_attributes *qp)
{
	struct path path = {};

	if (!(qp->mask & QP_PATH))
		return path;
	if (qp->path.is_global)
		memcpy(&path.dgid, qp->path.dgid, sizeof(path.dgid));
	path.is_global = qp->path.is_global;
	path.sgid_index = qp->path.sgid_index;
	path.dlid = path.is_global ? 0 : qp->path.dlid;
	return path;
}

static struct known_qp qp_of(const struct qp_event *event)
{
	const struct traced_owner *owner = &event->owner;
	const struct path path = path_of(&event->qp);
	struct known_qp qp = {
		.device = event->device.index,
		.port = event->port,
		.lqpn = event->number,
		.rqpn = event->qp.mask & QP_PEER ? event->qp.peer_qpn : 0,
		.holder = holder_key(owner->pid, owner->host_pid, owner->comm),
		.peer = address_of_path(&path),
		.seen_at = event->time,
	};

	memcpy(qp.device_name, event->device.name, sizeof(qp.device_name));
	return qp;
}

/* One without a number cannot be remembered, and stays in @seen. */
static struct known_qp *remember(struct watch *watch, const struct qp_event *event,
				 struct known_qp *seen)
{
	*seen = qp_of(event);
	if (!holder_of_event(watch, &event->owner, event->time))
		return NULL;
	return seen->device == NO_NUMBER || seen->lqpn == NO_NUMBER ?
		       seen :
		       qp_remember(watch, seen, false);
}

static int take_refusal(struct watch *watch, struct qp_event *event)
{
	const struct known_qp seen = qp_of(event);
	struct incident refusal = qp_incident(watch, &seen, EVENT_CONNECTION_FAILED, event->time);
	struct writer reason = WRITER_TO_MEMORY;

	/* Programs try out other things, and close QPs whose device has gone. */
	if (!(event->mask & QP_STATE) || event->qp.state == IB_QPS_ERR ||
	    event->qp.state == IB_QPS_RESET)
		return 0;
	refusal.party = party_of_event(watch, &event->owner, event->time);
	qp_look_up_path(watch->trace, event);
	qp_put_reason(&reason, event, watch_has_hook(watch, "command_qp"));
	incident_explain(&refusal, "%s", writer_string(&reason));
	writer_free(&reason);
	return log_put_qp(&watch->log, &refusal, "cannot be connected");
}

static void forget(struct watch *watch, const struct qp_event *event)
{
	free(map_remove(&watch->qps, port_key(event->device.index, event->number)));
}

static int take_modification(struct watch *watch, const struct qp_event *event)
{
	struct known_qp seen, *qp;

	if (event->qp.state == IB_QPS_RESET) {
		forget(watch, event);
		return 0;
	}
	qp = remember(watch, event, &seen);
	if (!qp)
		return -ENOMEM;
	qp->modified_at = event->time;
	/* Only a look tells which module rdma_cm has made it for. */
	watch->conns_pace.is_hurried |= !event->owner.host_pid && qp->rqpn;
	/* It was closed on purpose, which is no news. */
	qp->is_in_error = event->qp.state == IB_QPS_ERR;
	if (!qp->is_in_error) {
		qp->healthy_at = event->time;
		qp->path = path_of(&event->qp);
	}
	return 0;
}

static int take_failure(struct watch *watch, const struct qp_event *event, const char *cause)
{
	struct known_qp seen, *qp = remember(watch, event, &seen);

	if (!qp)
		return -ENOMEM;
	qp->is_in_error |= event->failure.cause == CAUSE_MODIFY;
	return failures_add(watch, qp, (struct failure_facts){ event->time, cause });
}

static const char *object_of(const struct qp_event *event)
{
	switch (event->message) {
	case QP_EVENT_OF_QP:
		return "a QP of ";
	case QP_EVENT_OF_CQ:
		return "a CQ of ";
	case QP_EVENT_OF_SRQ:
		return "an SRQ of ";
	default:
		return "";
	}
}

/* A CQ has no peer, but all the QPs of its process may have the same. */
static int take_async_error(struct watch *watch, const struct qp_event *event)
{
	struct incident error = incident_on(EVENT_ASYNC_ERROR, event->device.name, event->port,
					    event->time);

	if (event->message != QP_EVENT_OF_PORT) {
		struct holder *holder = holder_of_event(watch, &event->owner, event->time);

		if (!holder)
			return -ENOMEM;
		error.party = holder->party;
		error.peer = holder_only_peer(holder);
		if (event->message == QP_EVENT_OF_CQ)
			holder->cq_failed_at = event->time;
	}
	if (event->message == QP_EVENT_OF_QP && event->number != NO_NUMBER)
		error.lqpn = event->number;
	incident_explain(&error, "%s", qp_async_meaning(event));
	return log_put(&watch->log, &error, "%s on %s%s", qp_async_name(event), object_of(event),
		       event->device.name);
}

static int take_port_event(struct watch *watch, const struct qp_event *event)
{
	if (event->async_event == QP_ASYNC_DEVICE_FATAL)
		return take_async_error(watch, event);
	if (event->async_event == QP_ASYNC_GID_CHANGE) {
		gids_take_event(watch, event->device.index, event->port);
		return 0;
	}
	/* It is another namespace's. */
	if (!map_get(&watch->devices, event->device.index))
		return 0;
	return port_take_event(watch, &event->device, event->port,
			       event->async_event == QP_ASYNC_PORT_ACTIVE, event->time);
}

static int take_event_of_device(struct watch *watch, struct qp_event *event)
{
	switch (event->message) {
	case QP_MODIFIED:
		return event->error ? take_refusal(watch, event) : take_modification(watch, event);
	case QP_FAILED:
		return take_failure(watch, event, conn_failure_words(event->failure));
	case QP_DESTROYED:
		forget(watch, event);
		return 0;
	case QP_EVENT_OF_PORT:
		return take_port_event(watch, event);
	default:
		if (event->message == QP_EVENT_OF_QP &&
		    event->async_event <= QP_ASYNC_QP_ACCESS_ERR)
			return take_failure(watch, event, qp_async_meaning(event));
		return take_async_error(watch, event);
	}
}

int watch_take_qp_event(struct trace *trace, const void *data)
{
	struct qp_event event = *(const struct qp_event *)data;
	struct watch *watch = trace->state;
	int err = 0;

	if (event.message == QP_PROCESS_ENDED) {
		holders_take_end(watch, &event.owner, event.error, event.time);
		return 0;
	}
	history_complete(&trace->devices, &event.device, event.time);
	if (event.message != QP_DESTROYED)
		err = watch_find_device(watch, &event.device, event.time);
	return err ?: take_event_of_device(watch, &event);
}

/* A program may resolve an address only to learn its device, or change its mind. */
static bool has_failed(const struct cm_attempt *attempt, const struct cm_verdict *verdict)
{
	if (verdict->outcome == OUTCOME_ABANDONED)
		return attempt->last_step == CM_DEVICE_REMOVAL ||
		       (attempt->last_step == CM_DESTROY && attempt->status == CM_CONNECT);
	return verdict->outcome != OUTCOME_ESTABLISHED && attempt->last_step != CM_REJECT;
}

int watch_take_cm_event(struct trace *trace, const void *data)
{
	const struct cm_attempt *attempt = data;
	struct watch *watch = trace->state;
	char peer[INET6_ADDRSTRLEN];
	struct cm_verdict verdict;
	struct incident failure;
	struct cm_identity id;

	if (attempt->message != CM_MESSAGE_ATTEMPT)
		return 0;
	cm_judge(attempt, &verdict);
	if (!has_failed(attempt, &verdict))
		return 0;
	id = attempt->identity;
	history_complete(&trace->devices, &id.device, attempt->key.started_at);
	failure = incident_on(EVENT_CONNECTION_FAILED, id.device.name, 0, attempt->ended_at);
	failure.party = party_of_event(watch, &id.owner, attempt->ended_at);
	failure.lqpn = id.qpn == NO_NUMBER ? 0 : id.qpn;
	if (id.dst.family)
		memcpy(&failure.peer, &id.dst.address, sizeof(failure.peer));
	incident_explain(&failure, "%s", verdict.reason);
	if (!cm_format_address(&id.dst, peer))
		return log_put(&watch->log, &failure, "a connection has failed");
	return log_put(&watch->log, &failure, "a connection %s %s port %u has failed",
		       attempt->is_passive ? "from" : "to", peer, id.dst.port);
}

int watch_take_mr_event(struct trace *trace, const void *data)
{
	struct mr_call call = *(const struct mr_call *)data;
	struct writer reason = WRITER_TO_MEMORY;
	struct watch *watch = trace->state;
	struct incident refusal;

	history_complete(&trace->devices, &call.device, call.started_at);
	refusal = incident_on(EVENT_REGISTRATION_FAILED, call.device.name, 0, call.started_at);
	refusal.party = party_of_event(watch, &call.owner, call.started_at);
	/* Libraries try out what a device can do, and go on without. */
	if (!mr_put_reason(&reason, &call))
		refusal.level = LEVEL_NOTE;
	incident_explain(&refusal, "%s", writer_string(&reason));
	writer_free(&reason);
	return log_put(&watch->log, &refusal, "%s%s%s was refused", mr_operation_name(&call),
		       *call.device.name ? " on " : "", call.device.name);
}
