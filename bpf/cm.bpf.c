// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connection attempts of the RDMA CM. The owner's calls start phases and events
 * end them. Both lie above the transports, whereas the cm_send_* tracepoints know
 * nothing of iWARP, and none marks the start of resolving an address or a route.
 */
#include "bpf/cm.h"
#include "cm_types.h"
#include "common.h"

#include <bpf/bpf_endian.h>

#define AF_INET 2
#define AF_IB 27

const volatile struct cm_settings settings SEC(SETTINGS_SECTION);

/* By the address of the id, until that is destroyed. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CM_TABLE_SIZE);
	__type(key, __u64);
	__type(value, struct cm_attempt);
} attempts SEC(".maps");

/* Those not yet published: few, so the command can afford to keep looking for old ones. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CM_TABLE_SIZE);
	__type(key, struct cm_key);
	__type(value, __u8);
} waiting SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, CM_MEASURES);
	__type(key, __u32);
	__type(value, struct histogram);
} times SEC(".maps");

/* One entry: attempts that got no record. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} lost SEC(".maps");

static struct cm_attempt no_attempt;

/* The start of sockaddr_in, sockaddr_in6 and sockaddr_ib, which are ABI. */
struct socket_address {
	__u16 family;
	__be16 port;
	__u8 ipv4[4];
	__u8 ipv6_or_gid[16];
	__be64 service_id;
};

static __always_inline void read_endpoint(struct cm_endpoint *endpoint, const void *source)
{
	struct socket_address from;

	if (bpf_probe_read_kernel(&from, sizeof(from), source) || !from.family)
		return;
	if (from.family == AF_INET) {
		*endpoint = (struct cm_endpoint){ .address = { [10] = 0xff, 0xff } };
		__builtin_memcpy(endpoint->address + 12, from.ipv4, sizeof(from.ipv4));
	} else {
		__builtin_memcpy(endpoint->address, from.ipv6_or_gid, sizeof(from.ipv6_or_gid));
	}
	endpoint->family = from.family;
	endpoint->port = from.family == AF_IB ? bpf_be64_to_cpu(from.service_id) :
						bpf_ntohs(from.port);
}

/* An id learns these one by one. */
static __noinline void describe(struct cm_identity *identity, const struct rdma_id_private *id)
{
	const struct ib_device *device = BPF_CORE_READ(id, id.device);
	const struct sa_path_rec *path = BPF_CORE_READ(id, id.route.path_rec);

	owner_read(&identity->owner, &id->res);
	if (device)
		device_read(&identity->device, device);
	else
		identity->device = (struct traced_device){ .index = NO_NUMBER };
	read_endpoint(&identity->src, &id->id.route.addr.src_addr);
	read_endpoint(&identity->dst, &id->id.route.addr.dst_addr);
	identity->idn = BPF_CORE_READ(id, res.valid) ? BPF_CORE_READ(id, res.id) : NO_NUMBER;
	identity->qpn = BPF_CORE_READ(id, qp_num) ?: NO_NUMBER;
	/* The path has the port's default, or what the active side has chosen. */
	identity->tos = BPF_CORE_READ(id, tos) ?: BPF_CORE_READ(path, traffic_class);
}

static __always_inline bool is_wanted(const struct cm_identity *identity)
{
	return wants_device(identity->device.index) && wants_pid(identity->owner.pid) &&
	       cm_wants_endpoints(&settings, identity);
}

/* For `events`. @dst is a peer that the id does not know of yet, or NULL. */
static __always_inline void announce(const struct rdma_id_private *id, enum cm_step step,
				     int status, const void *dst)
{
	struct cm_transition transition;

	if (!filter.wants_events || !gate_is_open)
		return;
	__builtin_memset(&transition, 0, sizeof(transition));
	transition.message = CM_MESSAGE_TRANSITION;
	transition.step = step;
	transition.status = status;
	transition.time = bpf_ktime_get_ns();
	describe(&transition.identity, id);
	if (dst)
		read_endpoint(&transition.identity.dst, dst);
	if (is_wanted(&transition.identity))
		event_send(&transition, sizeof(transition));
}

static __always_inline void count_lost(void)
{
	__u64 *count = bpf_map_lookup_elem(&lost, &(__u32){ 0 });

	if (count)
		__sync_fetch_and_add(count, 1);
}

/* Global, so that the verifier goes through it once and not for each call. */
__noinline int add_time(__u32 measure, __u64 start, __u64 end)
{
	struct histogram *histogram = bpf_map_lookup_elem(&times, &measure);

	if (histogram && end)
		histogram_add(histogram, end > start ? end - start : 0);
	return 0;
}

static __always_inline void add_phase(const struct cm_attempt *attempt, enum cm_measure phase)
{
	add_time(phase, attempt->phases[phase].start, attempt->phases[phase].end);
}

static __always_inline bool is_shown(const struct cm_attempt *attempt)
{
	return !(settings.only_failed && attempt->is_established) && is_wanted(&attempt->identity);
}

/* The handler and the owner may both get here. Only one can take it off the waiting list. */
static __noinline void publish(struct cm_attempt *attempt)
{
	if (!attempt->ended_at || bpf_map_delete_elem(&waiting, &attempt->key) ||
	    !is_shown(attempt))
		return;
	for (enum cm_measure phase = 0; phase < CM_PHASE_DISCONNECT; phase++)
		add_phase(attempt, phase);
	add_time(CM_HANDLER, 0, attempt->handler_ns);
	add_time(CM_TOTAL, attempt->key.started_at, attempt->ended_at);
	if (!event_send(attempt, sizeof(*attempt)))
		count_lost();
}

static __always_inline struct cm_attempt *attempt_of(const struct rdma_id_private *id)
{
	return gate_is_open ? bpf_map_lookup_elem(&attempts, &id) : NULL;
}

/* NULL if the id has none, or one whose outcome is known. */
static __always_inline struct cm_attempt *open_attempt_of(const struct rdma_id_private *id)
{
	struct cm_attempt *attempt = attempt_of(id);

	return attempt && !attempt->ended_at ? attempt : NULL;
}

static __noinline struct cm_attempt *begin(const struct rdma_id_private *id)
{
	struct cm_attempt *attempt;
	struct traced_owner owner;

	owner_read(&owner, &id->res);
	if (!gate_is_open || !wants_pid(owner.pid))
		return NULL;
	bpf_map_delete_elem(&attempts, &id);
	attempt = table_insert(&attempts, &id, &no_attempt);
	if (!attempt) {
		count_lost();
		return NULL;
	}
	attempt->key = (struct cm_key){ bpf_ktime_get_ns(), (__u64)id };
	describe(&attempt->identity, id);
	if (!table_insert(&waiting, &attempt->key, &(__u8){ 0 }))
		count_lost();
	return attempt;
}

/* Advance to @step, which ends the phase that is running. Returns the time. */
static __always_inline __u64 advance(struct cm_attempt *attempt, enum cm_step step, int status)
{
	const __u64 now = bpf_ktime_get_ns(), phase = attempt->phase;

	if (phase < CM_PHASES && attempt->phases[phase].start && !attempt->phases[phase].end)
		attempt->phases[phase].end = now;
	attempt->last_step = step;
	attempt->status = status;
	return now;
}

static __always_inline void enter(struct cm_attempt *attempt, enum cm_step step,
				  enum cm_measure phase)
{
	attempt->phases[phase] = (struct cm_span){ .start = advance(attempt, step, 0) };
	attempt->phase = phase;
}

static __always_inline void conclude(struct cm_attempt *attempt, const struct rdma_id_private *id,
				     enum cm_step step, int status)
{
	const __u64 now = advance(attempt, step, status);

	describe(&attempt->identity, id);
	attempt->is_established = step == CM_ESTABLISHED;
	attempt->ended_at = now;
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

/* The phase lasts from the owner's call to the event, or on the other side the reverse. */
static __always_inline void note_disconnect(struct cm_attempt *attempt, bool is_call)
{
	struct cm_span *span = &attempt->phases[CM_PHASE_DISCONNECT];

	if (!span->start) {
		attempt->is_disconnecting = is_call;
		span->start = bpf_ktime_get_ns();
	} else if (!span->end && attempt->is_disconnecting != is_call) {
		span->end = bpf_ktime_get_ns();
	}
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

	__builtin_memset(&transition, 0, sizeof(transition));
	transition.message = CM_MESSAGE_TRANSITION;
	transition.step = step;
	transition.time = bpf_ktime_get_ns();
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
