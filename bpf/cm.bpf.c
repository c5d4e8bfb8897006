// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connection attempts of the RDMA CM. The owner's calls start phases and events
 * end them. Both lie above the transports, whereas the cm_send_* tracepoints know
 * nothing of iWARP, and none marks the start of resolving an address or a route.
 */
#include "cm_attempt.h"

static __always_inline void start_transition(struct cm_transition *transition, enum cm_step step,
					     int status)
{
	__builtin_memset(transition, 0, sizeof(*transition));
	transition->message = CM_MESSAGE_TRANSITION;
	transition->step = step;
	transition->status = status;
	transition->time = bpf_ktime_get_ns();
}

/* For `events`. @dst is a peer that the id does not know of yet, or NULL. */
static __always_inline void announce(const struct rdma_id_private *id, enum cm_step step,
				     int status, const void *dst)
{
	struct cm_transition transition;

	if (!filter.wants_events || !gate_is_open)
		return;
	start_transition(&transition, step, status);
	describe(&transition.identity, id);
	if (dst)
		read_endpoint(&transition.identity.dst, dst);
	if (is_wanted(&transition.identity))
		event_send(&transition, sizeof(transition));
}

/* The active side makes a call that starts @phase. After a failure that is a new attempt. */
static __always_inline void start_phase(const struct rdma_id_private *id, enum cm_step call,
					enum cm_measure phase, const void *dst)
{
	struct cm_attempt *attempt = attempt_of(id);
	bool is_new = !attempt && call == CM_RESOLVE_ADDR;

	announce(id, call, 0, dst);
	if (attempt && attempt->ended_at && !attempt->is_established) {
		publish(attempt);
		is_new = true;
	}
	if (is_new)
		attempt = begin(id);
	if (!attempt || attempt->ended_at)
		return;
	if (dst)
		read_endpoint(&attempt->identity.dst, dst);
	enter(attempt, call, phase);
}

/* Only after a failure: a call that succeeded may have led to the id's end before it returns. */
static __always_inline int end_call(const struct rdma_id_private *id, enum cm_step call, int error)
{
	struct cm_attempt *attempt;

	if (!error)
		return 0;
	announce(id, call, error, NULL);
	attempt = open_attempt_of(id);
	if (attempt) {
		conclude(attempt, id, call, error);
		publish(attempt);
	}
	return 0;
}

/* The calls take a struct rdma_cm_id, which is the first member of its rdma_id_private. */
static __always_inline const struct rdma_id_private *private_of(const void *id)
{
	const struct rdma_id_private *private;

	/* A copy is a plain number to the verifier, which would not let us leave the member. */
	bpf_probe_read_kernel(&private, sizeof(id), &id);
	return private;
}

SEC("fentry/rdma_resolve_addr")
int BPF_PROG(resolve_addr, void *id, void *src, void *dst)
{
	start_phase(private_of(id), CM_RESOLVE_ADDR, CM_PHASE_ADDRESS, dst);
	return 0;
}

SEC("fexit/rdma_resolve_addr")
int BPF_PROG(resolve_addr_end, void *id, void *src, void *dst, unsigned long timeout, int error)
{
	return end_call(private_of(id), CM_RESOLVE_ADDR, error);
}

SEC("fentry/rdma_resolve_route")
int BPF_PROG(resolve_route, void *id)
{
	start_phase(private_of(id), CM_RESOLVE_ROUTE, CM_PHASE_ROUTE, NULL);
	return 0;
}

SEC("fexit/rdma_resolve_route")
int BPF_PROG(resolve_route_end, void *id, unsigned long timeout, int error)
{
	return end_call(private_of(id), CM_RESOLVE_ROUTE, error);
}

SEC("fentry/rdma_connect_locked")
int BPF_PROG(connect, void *cm_id, const struct rdma_conn_param *param)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt;

	start_phase(id, CM_CONNECT, CM_PHASE_REQUEST, NULL);
	/* For the sake of a pending record: a process names its QP only in this call. */
	attempt = open_attempt_of(id);
	if (attempt && attempt->identity.qpn == NO_NUMBER)
		attempt->identity.qpn = BPF_CORE_READ(id, qp_num) ?: BPF_CORE_READ(param, qp_num);
	return 0;
}

SEC("fexit/rdma_connect_locked")
int BPF_PROG(connect_end, void *id, void *param, int error)
{
	return end_call(private_of(id), CM_CONNECT, error);
}

/* The active side of a process calls it too, to confirm the reply. */
SEC("fentry/rdma_accept")
int BPF_PROG(accept, void *cm_id)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = open_attempt_of(id);

	announce(id, CM_ACCEPT, 0, NULL);
	if (!attempt)
		return 0;
	attempt->is_accepting = true;
	if (attempt->phase == CM_PHASE_ACCEPT)
		enter(attempt, CM_ACCEPT, CM_PHASE_ESTABLISHED);
	return 0;
}

/* The caller holds the handler's lock, so the id is still there. */
SEC("fexit/rdma_accept")
int BPF_PROG(accept_end, void *cm_id, void *param, int error)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = open_attempt_of(id);

	if (error)
		announce(id, CM_ACCEPT, error, NULL);
	if (!attempt)
		return 0;
	attempt->is_accepting = false;
	/* No event follows on the active side, nor for datagrams. */
	if (error || !attempt->is_passive || BPF_CORE_READ(id, id.qp_type) == IB_QPT_UD) {
		conclude(attempt, id, error ? CM_ACCEPT : CM_ESTABLISHED, error);
		publish(attempt);
	} else {
		attempt->identity.qpn = BPF_CORE_READ(id, qp_num);
	}
	return 0;
}

SEC("fentry/rdma_reject")
int BPF_PROG(reject, void *cm_id)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = open_attempt_of(id);

	announce(id, CM_REJECT, 0, NULL);
	/* A failing rdma_accept() rejects, and its error says more. */
	if (attempt && !attempt->is_accepting) {
		conclude(attempt, id, CM_REJECT, 0);
		publish(attempt);
	}
	return 0;
}

SEC("fentry/rdma_disconnect")
int BPF_PROG(disconnect, void *cm_id)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = attempt_of(id);

	announce(id, CM_DISCONNECT, 0, NULL);
	if (attempt && attempt->is_established)
		note_disconnect(attempt, true);
	return 0;
}

static __always_inline void take_event(struct cm_attempt *attempt, const struct rdma_id_private *id,
				       enum cm_step event, int status)
{
	switch (event) {
	case CM_ADDR_RESOLVED:
	case CM_ROUTE_RESOLVED:
		advance(attempt, event, status);
		describe(&attempt->identity, id);
		break;
	case CM_CONNECT_REQUEST:
		attempt->is_passive = true;
		enter(attempt, event, CM_PHASE_ACCEPT);
		break;
	case CM_CONNECT_RESPONSE:
		enter(attempt, event, CM_PHASE_ESTABLISHED);
		break;
	case CM_MULTICAST_JOIN:
	case CM_MULTICAST_ERROR:
		/* The address was not resolved for a connection. */
		bpf_map_delete_elem(&waiting, &attempt->key);
		break;
	default:
		if (event <= CM_DEVICE_REMOVAL)
			conclude(attempt, id, event, status);
	}
}

SEC("tp_btf/cm_event_handler")
int BPF_PROG(event_handler, void *cm_id, const struct rdma_cm_event *cm_event)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt;
	enum cm_step event;
	int status;

	if (!cm_event)
		return 0;
	event = (enum cm_step)cm_event->event;
	status = cm_event->status;
	/* A request to a wildcard address comes here again, in the name of the listener. */
	if (event == CM_CONNECT_REQUEST && BPF_CORE_READ(id, state) != RDMA_CM_CONNECT)
		return 0;
	announce(id, event, status, NULL);
	attempt = event == CM_CONNECT_REQUEST ? begin(id) : attempt_of(id);
	if (!attempt)
		return 0;
	if (!attempt->ended_at) {
		take_event(attempt, id, event, status);
		attempt->handler_entered_at = bpf_ktime_get_ns();
	} else if (event == CM_DISCONNECTED) {
		note_disconnect(attempt, false);
	}
	return 0;
}

SEC("tp_btf/cm_event_done")
int BPF_PROG(event_done, void *cm_id, void *cm_event, int result)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = attempt_of(id);

	if (result)
		announce(id, CM_HANDLER_FAILED, result, NULL);
	if (!attempt || !attempt->handler_entered_at)
		return 0;
	/* What has been published must not change. */
	if (bpf_map_lookup_elem(&waiting, &attempt->key))
		attempt->handler_ns += time_since(attempt->handler_entered_at);
	attempt->handler_entered_at = 0;
	if (result && !attempt->ended_at)
		conclude(attempt, id, CM_HANDLER_FAILED, result);
	publish(attempt);
	return 0;
}

SEC("tp_btf/cm_id_destroy")
int BPF_PROG(destroy, void *cm_id)
{
	const struct rdma_id_private *id = private_of(cm_id);
	struct cm_attempt *attempt = attempt_of(id);

	announce(id, CM_DESTROY, 0, NULL);
	if (!attempt)
		return 0;
	if (!attempt->ended_at) {
		conclude(attempt, id, CM_DESTROY, (int)attempt->last_step);
		publish(attempt);
	} else if (attempt->is_established && is_shown(attempt)) {
		attempt->closed_at = bpf_ktime_get_ns();
		add_phase(attempt, CM_PHASE_DISCONNECT);
		event_send(attempt, sizeof(*attempt));
	}
	bpf_map_delete_elem(&attempts, &id);
	return 0;
}

static __always_inline int announce_device(const struct ib_device *device, enum cm_step step)
{
	struct cm_transition transition;

	/* To the verifier, any pointer from a module's tracepoint may be NULL. */
	if (!device)
		return 0;
	start_transition(&transition, step, 0);
	transition.identity.idn = transition.identity.qpn = NO_NUMBER;
	device_read(&transition.identity.device, device);
	if (filter.wants_events && gate_is_open && wants_device(transition.identity.device.index))
		event_send(&transition, sizeof(transition));
	return 0;
}

SEC("tp_btf/cm_add_one")
int BPF_PROG(device_added, const struct ib_device *device)
{
	return announce_device(device, CM_DEVICE_ADDED);
}

SEC("tp_btf/cm_remove_one")
int BPF_PROG(device_removed, const struct ib_device *device)
{
	return announce_device(device, CM_DEVICE_REMOVED);
}
