// SPDX-License-Identifier: GPL-2.0-only
/*
 * Modifications of QPs, and asynchronous events. The core keeps next to none of a
 * QP's attributes, so we remember those that we see being set.
 *
 * A process's modification is known from its verb. With BTF, the core's own view
 * takes over once the verb gets that far, and shows the kernel's QPs too.
 */
#include "qp_attributes.h"
#include "rxe.h"
#include "verb.h"

#define MAX_CALLS 4096
#define QP_NUMBER_MASK 0xffffff

struct modification {
	struct qp_event event;
	struct qp_attributes asked;
	const void *qp; /* NULL until it has reached the core */
};

const volatile struct qp_settings settings SEC(SETTINGS_SECTION);

/* By the address of the QP. One that is pushed out only has less to show. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, QP_TABLE_SIZE);
	__type(key, __u64);
	__type(value, struct qp_attributes);
} qps SEC(".maps");

/* Those under way, by thread. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CALLS);
	__type(key, __u32);
	__type(value, struct modification);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct qp_stats);
} totals SEC(".maps");

/* Too large for the stack. */
static struct modification no_modification;

static __always_inline void start_event(struct qp_event *event, enum qp_message message)
{
	event->time = bpf_ktime_get_ns();
	event->message = message;
	event->number = event->qp_type = event->old_state = NO_NUMBER;
}

/* Resource tracking has a QP under its number. Only QP 0 has 0, and no process makes that. */
static __noinline void read_qp(struct qp_event *event, const void *qp)
{
	const struct qp_attributes *known = bpf_map_lookup_elem(&qps, &qp);
	struct tracked tracked;

	if (known) {
		event->qp = *known;
		event->port = known->port;
	}
	tracked_read(&tracked, qp, QP, qp_res, TRACKED_QP);
	if (tracked.task || tracked.module)
		owner_read(&event->owner, &tracked);
	if (KNOWS(QP)) {
		event->number = NUMBER(qp, qp_number);
		event->qp_type = NUMBER(qp, qp_type);
		event->port = NUMBER(qp, qp_port);
	} else if (tracked.id && tracked.id != NO_NUMBER) {
		event->number = tracked.id & QP_NUMBER_MASK;
	}
}

static __always_inline bool is_wanted(const struct qp_event *event)
{
	/* What befalls a port befalls every process. */
	return gate_is_open && wants_device(&event->device) &&
	       (event->message == QP_EVENT_OF_PORT || wants_owner(&event->owner));
}

static __always_inline void send(struct qp_event *event)
{
	if (settings.is_recorder ? qp_is_recorded(event) :
	    settings.only_failed ? qp_is_trouble(event) :
				   filter.wants_events || qp_is_notable(event))
		event_send(event, sizeof(*event));
}

static __always_inline struct qp_stats *stats_get(void)
{
	return bpf_map_lookup_elem(&totals, &(__u32){ 0 });
}

/* Global, so that the verifier goes through it once and not for each way here. */
__noinline int count_modification(int error, __u64 duration_ns)
{
	struct qp_stats *stats = stats_get();

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->modifications, 1);
	if (error)
		__sync_fetch_and_add(&stats->failures, 1);
	else
		histogram_add(&stats->modify_ns, duration_ns);
	return 0;
}

static __always_inline struct modification *current_modification(void)
{
	return bpf_map_lookup_elem(&calls, &(__u32){ current_thread() });
}

static __always_inline void forget_modification(void)
{
	bpf_map_delete_elem(&calls, &(__u32){ current_thread() });
}

static __always_inline struct modification *begin_modification(void)
{
	struct modification *call;

	forget_modification();
	if (!gate_is_open)
		return NULL;
	call = table_insert(&calls, &(__u32){ current_thread() }, &no_modification);
	if (call)
		start_event(&call->event, QP_MODIFIED);
	return call;
}

static __always_inline void report_modification(struct modification *call, int error)
{
	struct qp_event *event = &call->event;

	event->duration_ns = time_since(event->time);
	event->error = error;
	event->mask = call->asked.mask;
	event->has_reached_core = call->qp;
	event->old_state = pick(event->qp.mask, QP_STATE, event->qp.state, NO_NUMBER);
	attributes_apply(&event->qp, &call->asked);
	if (!error) {
		event->port = pick(event->mask, QP_PORT, event->qp.port, event->port);
		if ((event->mask & QP_STATE) && event->qp.state == IB_QPS_RESET)
			event->qp.mask = QP_STATE;
		if (call->qp)
			bpf_map_update_elem(&qps, &call->qp, &event->qp, BPF_ANY);
	}
	count_modification(error, event->duration_ns);
	send(event);
}

static __noinline void verb_end(int error)
{
	struct modification *call = current_modification();

	if (!call)
		return;
	if (is_wanted(&call->event))
		report_modification(call, error);
	forget_modification();
}

static __always_inline void verb_begin(const struct verb *verb)
{
	struct ib_uverbs_modify_qp command;
	struct modification *call;

	if (verb->name != VERB_COMMAND(IB_USER_VERBS_CMD_MODIFY_QP) ||
	    !read_user(&command, sizeof(command), verb_command(verb))) {
		forget_modification();
		return;
	}
	call = begin_modification();
	if (!call)
		return;
	verb_read_device(&call->event.device, verb);
	owner_read_current(&call->event.owner);
	attributes_from_command(&call->asked, &command);
}

/* The command has only a handle. */
ON_ENTRY(command_qp, "ib_modify_qp_with_udata", const void *qp)
{
	struct modification *call = current_modification();

	if (call) {
		call->qp = qp;
		device_complete(&call->event.device, POINTER(qp, qp_device));
		read_qp(&call->event, qp);
	}
	return 0;
}

ON_ENTRY(modify, "_ib_modify_qp", const void *qp, const void *attr, __u32 mask)
{
	struct modification *call = begin_modification();
	const void *device = POINTER(qp, qp_device);

	if (!call)
		return 0;
	call->qp = qp;
	device_read(&call->event.device, device);
	read_qp(&call->event, qp);
	attributes_from_struct(&call->asked, attr, mask, device);
	return 0;
}

ON_RETURN(modify_end, "_ib_modify_qp", int error)
{
	verb_end(error);
	return 0;
}

static __always_inline bool start_qp_event(struct qp_event *event, enum qp_message message,
					   const void *qp)
{
	start_event(event, message);
	device_read(&event->device, POINTER(qp, qp_device));
	read_qp(event, qp);
	return is_wanted(event);
}

ON_ENTRY(destroy, "ib_destroy_qp_user", const void *qp)
{
	struct qp_event event = {};

	if (settings.is_recorder && start_qp_event(&event, QP_DESTROYED, qp))
		event_send(&event, sizeof(event));
	/* Its address will pass to another. */
	bpf_map_delete_elem(&qps, &qp);
	return 0;
}

/*
 * Without BTF, an event is taken to begin as it always has. That holds if it leads
 * to a device, and its object, which may be NULL, to the same one.
 */
static __always_inline bool start_async(struct qp_event *event, enum qp_message message,
					const void *async, const void *object_device)
{
	const void *device = POINTER(async, async_device);

	start_event(event, message);
	event->async_event = NUMBER(async, async_type);
	device_read(&event->device, device);
	if (KNOWS(EVENT) || !object_device || object_device == device)
		return event->device.name[0];
	count_unrecognised();
	return false;
}

static __always_inline int send_async(struct qp_event *event)
{
	struct qp_stats *stats = stats_get();

	if (!stats || !is_wanted(event))
		return 0;
	if (qp_is_trouble(event))
		__sync_fetch_and_add(&stats->errors, 1);
	send(event);
	return 0;
}

static __always_inline int take_qp_event(const void *async, bool is_user)
{
	const void *qp = POINTER(async, async_object);
	struct qp_attributes *known = bpf_map_lookup_elem(&qps, &qp);
	struct qp_event event = {};

	if (!start_async(&event, QP_EVENT_OF_QP, async, POINTER(qp, qp_device)))
		return 0;
	/* The device has done this by itself. */
	if (known && event.async_event <= QP_ASYNC_QP_ACCESS_ERR)
		known->state = IB_QPS_ERR;
	read_qp(&event, qp);
	/* The QPs of processes pass both hooks. */
	return is_user || (!event.owner.host_pid && *event.owner.comm) ? send_async(&event) : 0;
}

ON_ENTRY(user_qp_event, "ib_uverbs_qp_event_handler", const void *async)
{
	return take_qp_event(async, true);
}

ON_ENTRY(kernel_qp_event, "__ib_qp_event_handler", const void *async)
{
	return take_qp_event(async, false);
}

static __always_inline int take_queue_event(const void *async, enum qp_message message,
					    const void *device, const struct tracked *tracked)
{
	struct qp_event event = {};

	if (!start_async(&event, message, async, device))
		return 0;
	owner_read(&event.owner, tracked);
	event.number = tracked->id;
	return send_async(&event);
}

ON_ENTRY(cq_event, "ib_uverbs_cq_event_handler", const void *async)
{
	const void *cq = POINTER(async, async_object);
	struct tracked tracked;

	tracked_read(&tracked, cq, CQ, cq_res, TRACKED_CQ);
	return take_queue_event(async, QP_EVENT_OF_CQ, POINTER(cq, cq_device), &tracked);
}

ON_ENTRY(srq_event, "ib_uverbs_srq_event_handler", const void *async)
{
	const void *srq = POINTER(async, async_object);
	struct tracked tracked;

	tracked_read(&tracked, srq, SRQ, srq_res, TRACKED_SRQ);
	return take_queue_event(async, QP_EVENT_OF_SRQ, POINTER(srq, srq_device), &tracked);
}

ON_ENTRY(port_event, "ib_dispatch_event", const void *async)
{
	struct qp_event event = {};

	if (!start_async(&event, QP_EVENT_OF_PORT, async, NULL))
		return 0;
	if (event.async_event != QP_ASYNC_DEVICE_FATAL)
		event.port = NUMBER(async, async_port);
	return send_async(&event);
}

/* The core tells its clients of its own changes to a GID table without passing the hook above. */
ON_ENTRY(gid_event, "ib_dispatch_event_clients", const void *async)
{
	struct qp_event event = {};

	if (NUMBER(async, async_type) != QP_ASYNC_GID_CHANGE ||
	    !start_async(&event, QP_EVENT_OF_PORT, async, NULL) || !is_wanted(&event))
		return 0;
	event.port = NUMBER(async, async_port);
	event_send(&event, sizeof(event));
	return 0;
}

/* The drivers in software know why a QP fails, and its peer also if it is older than the trace. */
static __always_inline int send_failure(const void *qp, struct qp_failure failure, const void *dgid,
					__u32 peer_qpn)
{
	struct qp_event event = {};

	if (!start_qp_event(&event, QP_FAILED, qp))
		return 0;
	event.failure = failure;
	event.qp.mask |= QP_PATH | QP_PEER;
	event.qp.peer_qpn = peer_qpn;
	event.qp.path.is_global = true;
	bpf_probe_read_kernel(event.qp.path.dgid, sizeof(event.qp.path.dgid), dgid);
	event_send(&event, sizeof(event));
	return 0;
}

SEC("raw_tp/rdma_sim_qp_error")
int BPF_PROG(sim_failure, const void *qp, __u32 cause, __u32 status, const void *dgid, __u32 rqpn)
{
	return send_failure(qp, (struct qp_failure){ cause, status }, dgid, rqpn);
}

/* For a modification the state has been set already. */
ON_ENTRY(rxe_failure, "rxe_qp_error", const void *qp)
{
	if (NUMBER(qp, rxe_state) == IB_QPS_ERR)
		return 0;
	return send_failure(ADDRESS(qp, rxe_core_qp), rxe_failure_of(qp), ADDRESS(qp, rxe_dgid),
			    NUMBER(qp, rxe_peer_qpn));
}

/* Only the command knows which processes held QPs before the trace began. */
SEC("raw_tp/sched_process_exit")
int process_end(void *context)
{
	const struct task_struct *task = current_task();
	struct qp_event event = {};

	if (!gate_is_open || BPF_CORE_READ(task, signal, live.counter))
		return 0;
	start_event(&event, QP_PROCESS_ENDED);
	event.error = BPF_CORE_READ(task, exit_code);
	event.owner.host_pid = BPF_CORE_READ(task, tgid);
	event.owner.pid = pid_of(task);
	event_send(&event, sizeof(event));
	return 0;
}
