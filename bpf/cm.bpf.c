// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connection attempts of the RDMA CM. The owner's calls start phases and events
 * end them. Both lie above the transports, whereas the cm_send_* tracepoints know
 * nothing of iWARP, and none marks the start of resolving an address or a route.
 *
 * The calls take a struct rdma_cm_id, and the tracepoints the rdma_id_private that
 * begins with it.
 */
#include "cm_attempt.h"

/* The threads that are in the handler of a request. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, __u8);
} requests SEC(".maps");

static __always_inline void start_transition(struct cm_transition *transition, enum cm_step step,
					     int status)
{
	__builtin_memset(transition, 0, sizeof(*transition));
	transition->message = CM_MESSAGE_TRANSITION;
	transition->step = step;
	transition->status = status;
	transition->time = bpf_ktime_get_ns();
	identity_init(&transition->identity);
}

/* For `events`. @dst is a peer that the id does not know of yet, or NULL. */
static __noinline void announce(const void *id, enum cm_step step, int status, const void *dst)
{
	const struct cm_attempt *attempt;
	struct cm_transition transition;

	if (!filter.wants_events || !gate_is_open)
		return;
	start_transition(&transition, step, status);
	attempt = KNOWS(CM) ? NULL : attempt_of(id);
	if (attempt)
		transition.identity = attempt->identity;
	describe(&transition.identity, id);
	if (dst)
		read_endpoint(&transition.identity.dst, dst, sizeof(struct socket_address));
	if (is_wanted(&transition.identity))
		event_send(&transition, sizeof(transition));
}

/* The active side makes a call that starts @phase. After a failure that is a new attempt. */
static __always_inline void start_phase(const void *id, enum cm_step call, enum cm_measure phase,
					const void *dst)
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
		read_endpoint(&attempt->identity.dst, dst, sizeof(struct socket_address));
	enter(attempt, call, phase);
}

/* Only after a failure: a call that succeeded may have led to the id's end before it returns. */
static __always_inline int end_call(const void *id, enum cm_step call, int error)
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

ON_ENTRY(resolve_addr, "rdma_resolve_addr", const void *id, const void *src, const void *dst)
{
	start_phase(id, CM_RESOLVE_ADDR, CM_PHASE_ADDRESS, dst);
	return 0;
}

ON_RETURN(resolve_addr_end, "rdma_resolve_addr", int error, const void *id)
{
	return end_call(id, CM_RESOLVE_ADDR, error);
}

ON_ENTRY(resolve_route, "rdma_resolve_route", const void *id)
{
	start_phase(id, CM_RESOLVE_ROUTE, CM_PHASE_ROUTE, NULL);
	return 0;
}

ON_RETURN(resolve_route_end, "rdma_resolve_route", int error, const void *id)
{
	return end_call(id, CM_RESOLVE_ROUTE, error);
}

ON_ENTRY(connect, "rdma_connect_locked", const void *id, const void *param)
{
	struct cm_attempt *attempt;

	start_phase(id, CM_CONNECT, CM_PHASE_REQUEST, NULL);
	/* For the sake of a pending record: a process names its QP only in this call. */
	attempt = open_attempt_of(id);
	if (KNOWS(CM) && attempt && attempt->identity.qpn == NO_NUMBER)
		attempt->identity.qpn = NUMBER(id, id_qpn) ?: NUMBER(param, param_qpn);
	return 0;
}

ON_RETURN(connect_end, "rdma_connect_locked", int error, const void *id)
{
	return end_call(id, CM_CONNECT, error);
}

/* The active side of a process calls it too, to confirm the reply. */
ON_ENTRY(accept, "rdma_accept", const void *id)
{
	struct cm_attempt *attempt = open_attempt_of(id);

	announce(id, CM_ACCEPT, 0, NULL);
	if (!attempt)
		return 0;
	attempt->is_accepting = true;
	if (attempt->phase == CM_PHASE_ACCEPT)
		enter(attempt, CM_ACCEPT, CM_PHASE_ESTABLISHED);
	return 0;
}

SEC("raw_tp/cm_send_sidr_rep")
int BPF_PROG(datagram_reply, const void *id)
{
	struct cm_attempt *attempt = open_attempt_of(id);

	if (attempt)
		attempt->is_datagram = true;
	return 0;
}

/* The caller holds the handler's lock, so the id is still there. */
ON_RETURN(accept_end, "rdma_accept", int error, const void *id)
{
	struct cm_attempt *attempt = open_attempt_of(id);

	if (error)
		announce(id, CM_ACCEPT, error, NULL);
	if (!attempt)
		return 0;
	attempt->is_accepting = false;
	/* No event follows on the active side, nor for datagrams. */
	if (error || !attempt->is_passive || attempt->is_datagram) {
		conclude(attempt, id, error ? CM_ACCEPT : CM_ESTABLISHED, error);
		publish(attempt);
	} else if (KNOWS(CM)) {
		attempt->identity.qpn = NUMBER(id, id_qpn);
	}
	return 0;
}

ON_ENTRY(reject, "rdma_reject", const void *id)
{
	struct cm_attempt *attempt = open_attempt_of(id);

	announce(id, CM_REJECT, 0, NULL);
	/* A failing rdma_accept() rejects, and its error says more. */
	if (attempt && !attempt->is_accepting) {
		conclude(attempt, id, CM_REJECT, 0);
		publish(attempt);
	}
	return 0;
}

ON_ENTRY(disconnect, "rdma_disconnect", const void *id)
{
	struct cm_attempt *attempt = attempt_of(id);

	announce(id, CM_DISCONNECT, 0, NULL);
	if (attempt && attempt->is_established)
		note_disconnect(attempt, true);
	return 0;
}

SEC("tp/rdma_cma/cm_send_req")
int request_record(const void *record)
{
	return keep_record(&(struct cm_record){ .qpn = NUMBER(record, request_qpn) });
}

SEC("tp/rdma_cma/cm_send_rep")
int reply_record(const void *record)
{
	return keep_record(&(struct cm_record){ .qpn = NUMBER(record, reply_qpn) });
}

static __always_inline int take_qp_number(const void *id)
{
	const struct cm_record *record = current_record();
	struct cm_attempt *attempt = open_attempt_of(id);

	if (record && attempt)
		attempt->identity.qpn = record->qpn;
	return drop_record();
}

SEC("raw_tp/cm_send_req")
int BPF_PROG(request_sent, const void *id)
{
	return take_qp_number(id);
}

SEC("raw_tp/cm_send_rep")
int BPF_PROG(reply_sent, const void *id)
{
	return take_qp_number(id);
}

static __always_inline void take_event(struct cm_attempt *attempt, const void *id,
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
		/* Only an established active side is told that, so a hook has been skipped. */
		if (event == CM_DISCONNECTED && !attempt->is_passive &&
		    !bpf_map_delete_elem(&waiting, &attempt->key))
			count_lost();
		if (event <= CM_DEVICE_REMOVAL)
			conclude(attempt, id, event, status);
	}
}

/* A request to a wildcard address comes again from its handler, in the name of the listener. */
static __always_inline bool is_repeated_request(void)
{
	const __u32 thread = current_thread();

	if (bpf_map_lookup_elem(&requests, &thread))
		return true;
	table_insert(&requests, &thread, &(__u8){ 0 });
	return false;
}

static __always_inline void handle_event(const void *id, enum cm_step event, int status)
{
	struct cm_attempt *attempt;

	if (event == CM_CONNECT_REQUEST && is_repeated_request())
		return;
	announce(id, event, status, NULL);
	attempt = event == CM_CONNECT_REQUEST ? begin(id) : attempt_of(id);
	if (!attempt)
		return;
	if (!attempt->ended_at) {
		take_event(attempt, id, event, status);
		attempt->handler_entered_at = bpf_ktime_get_ns();
	} else if (event == CM_DISCONNECTED) {
		note_disconnect(attempt, false);
	}
}

SEC("tp/rdma_cma/cm_event_handler")
int event_record(const void *record)
{
	struct cm_record copy = {
		.idn = NUMBER(record, handled_idn),
		.tos = NUMBER(record, handled_tos),
		.event = NUMBER(record, handled_type),
		.status = NUMBER(record, handled_status),
	};

	READ_ENDPOINT(&copy.src, record, handled_src);
	READ_ENDPOINT(&copy.dst, record, handled_dst);
	return keep_record(&copy);
}

SEC("raw_tp/cm_event_handler")
int BPF_PROG(event_handler, const void *id, const void *event)
{
	const struct cm_record *record = current_record();

	if (gate_is_open && (KNOWS(CM) || record))
		handle_event(id, record ? record->event : NUMBER(event, event_type),
			     record ? record->status : (int)NUMBER(event, event_status));
	return drop_record();
}

SEC("raw_tp/cm_event_done")
int BPF_PROG(event_done, const void *id, const void *event, int result)
{
	struct cm_attempt *attempt = attempt_of(id);

	bpf_map_delete_elem(&requests, &(__u32){ current_thread() });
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

SEC("raw_tp/cm_id_destroy")
int BPF_PROG(destroy, const void *id)
{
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

static __always_inline int announce_device(const void *device, enum cm_step step)
{
	struct cm_transition transition;

	if (!filter.wants_events || !gate_is_open)
		return 0;
	start_transition(&transition, step, 0);
	device_read(&transition.identity.device, device);
	if (wants_device(&transition.identity.device))
		event_send(&transition, sizeof(transition));
	return 0;
}

SEC("raw_tp/cm_add_one")
int BPF_PROG(device_added, const void *device)
{
	return announce_device(device, CM_DEVICE_ADDED);
}

SEC("raw_tp/cm_remove_one")
int BPF_PROG(device_removed, const void *device)
{
	return announce_device(device, CM_DEVICE_REMOVED);
}
