// SPDX-License-Identifier: GPL-2.0-only
/*
 * Modifications of QPs, and asynchronous events. The core keeps next to none of a
 * QP's attributes, so we remember those that we see being set.
 */
#include "bpf/qp.h"
#include "command.h"
#include "qp_types.h"

#include <rdma/ib_user_verbs.h>

#define MAX_CALLS 4096

const volatile struct qp_settings settings SEC(SETTINGS_SECTION);

/* By the address of the QP. One that is pushed out only has less to show. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, QP_TABLE_SIZE);
	__type(key, __u64);
	__type(value, struct qp_attributes);
} qps SEC(".maps");

/* By thread: when its modification began. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CALLS);
	__type(key, __u32);
	__type(value, __u64);
} calls SEC(".maps");

/* By thread: the core has refused, so ib_uverbs only passes the error on. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CALLS);
	__type(key, __u32);
	__type(value, __u8);
} refused SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct qp_stats);
} totals SEC(".maps");

static __always_inline void start_event(struct qp_event *event, enum qp_message message,
					const struct ib_device *device)
{
	__builtin_memset(event, 0, sizeof(*event));
	event->time = bpf_ktime_get_ns();
	event->message = message;
	event->number = event->qp_type = event->old_state = NO_NUMBER;
	device_read(&event->device, device);
}

static __always_inline void read_qp(struct qp_event *event, const struct ib_qp *qp)
{
	const struct qp_attributes *known = bpf_map_lookup_elem(&qps, &qp);

	owner_read(&event->owner, &qp->res);
	event->number = BPF_CORE_READ(qp, qp_num);
	event->qp_type = BPF_CORE_READ(qp, qp_type);
	event->port = BPF_CORE_READ(qp, port);
	if (known)
		event->qp = *known;
}

/* From the table, because after a failure nothing else holds the entry. */
static __always_inline void read_source_gid(struct qp_path *path, const struct ib_device *device)
{
	const struct ib_port_data *port = (const void *)BPF_CORE_READ(device, port_data) +
					  (__u64)path->port *
						  bpf_core_type_size(struct ib_port_data);
	const struct ib_gid_table_entry *entry;
	const struct ib_gid_table *table;
	const struct net_device *netdev;

	if (!path->port || path->port > BPF_CORE_READ(device, phys_port_cnt))
		return;
	table = BPF_CORE_READ(port, cache.gid);
	path->gid_table_size = BPF_CORE_READ(table, sz);
	if (path->sgid_index >= path->gid_table_size)
		return;
	bpf_probe_read_kernel(&entry, sizeof(void *),
			      BPF_CORE_READ(table, data_vec) + path->sgid_index);
	if (!entry)
		return;
	path->has_sgid = true;
	bpf_core_read(path->sgid, sizeof(path->sgid), &entry->attr.gid);
	path->gid_type = BPF_CORE_READ(entry, attr.gid_type);
	netdev = BPF_CORE_READ(entry, attr.ndev);
	path->netdev_mtu = BPF_CORE_READ(netdev, mtu);
	bpf_probe_read_kernel_str(path->netdev, sizeof(path->netdev), netdev->name);
}

static __always_inline void read_path(struct qp_path *path, const struct rdma_ah_attr *ah,
				      const struct ib_device *device)
{
	__builtin_memset(path, 0, sizeof(*path));
	path->port = BPF_CORE_READ(ah, port_num);
	path->is_roce = BPF_CORE_READ(ah, type) == RDMA_AH_ATTR_TYPE_ROCE;
	path->is_global = BPF_CORE_READ(ah, ah_flags) & IB_AH_GRH;
	if (BPF_CORE_READ(ah, type) == RDMA_AH_ATTR_TYPE_IB)
		path->dlid = BPF_CORE_READ(ah, ib.dlid);
	if (!path->is_global)
		return;
	bpf_core_read(path->dgid, sizeof(path->dgid), &ah->grh.dgid);
	path->sgid_index = BPF_CORE_READ(ah, grh.sgid_index);
	path->traffic_class = BPF_CORE_READ(ah, grh.traffic_class);
	read_source_gid(path, device);
}

/* @new where @mask has @bit, else @old. Branches would multiply the verifier's work. */
static __always_inline __u32 pick(__u32 mask, enum qp_attribute bit, __u32 new, __u32 old)
{
	__u32 select = -(mask / bit & 1);

	asm volatile("" : "+r"(select));
	return (new &select) | (old & ~select);
}

static __always_inline void apply(struct qp_attributes *qp, const struct ib_qp_attr *attr,
				  __u32 mask, const struct ib_device *device)
{
	qp->mask |= mask;
	qp->state = pick(mask, QP_STATE, BPF_CORE_READ(attr, qp_state), qp->state);
	qp->peer_qpn = pick(mask, QP_PEER, BPF_CORE_READ(attr, dest_qp_num), qp->peer_qpn);
	qp->path_mtu = pick(mask, QP_PATH_MTU, BPF_CORE_READ(attr, path_mtu), qp->path_mtu);
	qp->timeout = pick(mask, QP_TIMEOUT, BPF_CORE_READ(attr, timeout), qp->timeout);
	qp->retry_count = pick(mask, QP_RETRY_COUNT, BPF_CORE_READ(attr, retry_cnt),
			       qp->retry_count);
	qp->rnr_retry = pick(mask, QP_RNR_RETRY, BPF_CORE_READ(attr, rnr_retry), qp->rnr_retry);
	qp->rnr_timer = pick(mask, QP_RNR_TIMER, BPF_CORE_READ(attr, min_rnr_timer), qp->rnr_timer);
	if (mask & QP_PATH)
		read_path(&qp->path, &attr->ah_attr, device);
}

static __always_inline bool is_wanted(const struct qp_event *event)
{
	/* What befalls a port befalls every process. */
	return gate_is_open && wants_device(event->device.index) &&
	       (event->message == QP_EVENT_OF_PORT || wants_pid(event->owner.pid));
}

static __always_inline void send(struct qp_event *event)
{
	if (settings.only_failed ? qp_is_trouble(event) :
				   filter.wants_events || qp_is_notable(event))
		event_send(event, sizeof(*event));
}

/* Global, so that the verifier goes through it once and not for each way here. */
__noinline int count_modification(int error, __u64 duration_ns)
{
	struct qp_stats *stats = bpf_map_lookup_elem(&totals, &(__u32){ 0 });

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->modifications, 1);
	if (error)
		__sync_fetch_and_add(&stats->failures, 1);
	else
		histogram_add(&stats->modify_ns, duration_ns);
	return 0;
}

static __always_inline void send_modification(struct qp_event *event)
{
	count_modification(event->error, event->duration_ns);
	send(event);
}

SEC("fentry/_ib_modify_qp")
int BPF_PROG(modify)
{
	const __u32 thread = bpf_get_current_pid_tgid();
	const __u64 now = bpf_ktime_get_ns();

	if (gate_is_open && bpf_map_update_elem(&calls, &thread, &now, BPF_ANY))
		__sync_fetch_and_add(&losses.table_full, 1);
	return 0;
}

SEC("fexit/_ib_modify_qp")
int BPF_PROG(modify_end, const struct ib_qp *qp, const struct ib_qp_attr *attr, __u32 mask,
	     void *udata, int error)
{
	const struct ib_device *device = BPF_CORE_READ(qp, device);
	const __u32 thread = bpf_get_current_pid_tgid();
	const __u64 *started_at = bpf_map_lookup_elem(&calls, &thread);
	struct qp_event event;

	if (error && udata)
		bpf_map_update_elem(&refused, &thread, &(__u8){ 0 }, BPF_ANY);
	if (!started_at)
		return 0;
	start_event(&event, QP_MODIFIED, device);
	event.time = *started_at;
	event.duration_ns = time_since(event.time);
	bpf_map_delete_elem(&calls, &thread);
	read_qp(&event, qp);
	if (!is_wanted(&event))
		return 0;

	event.error = error;
	event.mask = mask;
	event.old_state = pick(event.qp.mask, QP_STATE, event.qp.state, NO_NUMBER);
	apply(&event.qp, attr, mask, device);
	if (!error) {
		if ((mask & QP_STATE) && event.qp.state == IB_QPS_RESET)
			event.qp.mask = QP_STATE;
		bpf_map_update_elem(&qps, &qp, &event.qp, BPF_ANY);
	}
	send_modification(&event);
	return 0;
}

/* ib_uverbs checks port numbers and states itself, and has let go of the QP by now. */
SEC("fexit/modify_qp")
int BPF_PROG(command_end, const struct uverbs_attr_bundle *attrs, const void *command, int error)
{
	const __u32 thread = bpf_get_current_pid_tgid();
	struct ib_uverbs_modify_qp asked;
	struct qp_event event;

	if (!error || !bpf_map_delete_elem(&refused, &thread))
		return 0;
	bpf_probe_read_kernel(&asked, sizeof(asked), command);
	start_event(&event, QP_MODIFIED, device_of_command(attrs));
	owner_read_current(&event.owner);
	event.error = error;
	event.mask = asked.attr_mask;
	event.qp.mask = asked.attr_mask & QP_STATE;
	event.qp.state = asked.qp_state;
	event.qp.path.port = asked.attr_mask & QP_PATH ? asked.dest.port_num : asked.port_num;
	if (is_wanted(&event))
		send_modification(&event);
	return 0;
}

/* Its address will pass to another. */
SEC("fentry/ib_destroy_qp_user")
int BPF_PROG(destroy, const struct ib_qp *qp)
{
	bpf_map_delete_elem(&qps, &qp);
	return 0;
}

static __always_inline int send_async(struct qp_event *event, const struct ib_event *async)
{
	struct qp_stats *stats = bpf_map_lookup_elem(&totals, &(__u32){ 0 });

	event->async_event = BPF_CORE_READ(async, event);
	if (!stats || !is_wanted(event))
		return 0;
	if (qp_is_trouble(event))
		__sync_fetch_and_add(&stats->errors, 1);
	send(event);
	return 0;
}

static __always_inline int take_qp_event(const struct ib_event *async)
{
	const struct ib_qp *qp = BPF_CORE_READ(async, element.qp);
	struct qp_attributes *known = bpf_map_lookup_elem(&qps, &qp);
	struct qp_event event;

	/* The device has done this by itself. */
	if (known && BPF_CORE_READ(async, event) <= QP_ASYNC_QP_ACCESS_ERR)
		known->state = IB_QPS_ERR;
	start_event(&event, QP_EVENT_OF_QP, BPF_CORE_READ(qp, device));
	read_qp(&event, qp);
	return send_async(&event, async);
}

SEC("fentry/ib_uverbs_qp_event_handler")
int BPF_PROG(user_qp_event, const struct ib_event *async)
{
	return take_qp_event(async);
}

/* The QPs of processes pass here too, where the kernel has this function at all. */
SEC("fentry/__ib_qp_event_handler")
int BPF_PROG(kernel_qp_event, const struct ib_event *async)
{
	return BPF_CORE_READ(async, element.qp, res.task) ? 0 : take_qp_event(async);
}

static __always_inline int take_queue_event(const struct ib_event *async, enum qp_message message,
					    const struct ib_device *device,
					    const struct rdma_restrack_entry *res)
{
	struct qp_event event;

	start_event(&event, message, device);
	owner_read(&event.owner, res);
	event.number = BPF_CORE_READ(res, id);
	return send_async(&event, async);
}

SEC("fentry/ib_uverbs_cq_event_handler")
int BPF_PROG(cq_event, const struct ib_event *async)
{
	const struct ib_cq *cq = BPF_CORE_READ(async, element.cq);

	return take_queue_event(async, QP_EVENT_OF_CQ, BPF_CORE_READ(cq, device), &cq->res);
}

SEC("fentry/ib_uverbs_srq_event_handler")
int BPF_PROG(srq_event, const struct ib_event *async)
{
	const struct ib_srq *srq = BPF_CORE_READ(async, element.srq);

	return take_queue_event(async, QP_EVENT_OF_SRQ, BPF_CORE_READ(srq, device), &srq->res);
}

SEC("fentry/ib_dispatch_event")
int BPF_PROG(port_event, const struct ib_event *async)
{
	struct qp_event event;

	start_event(&event, QP_EVENT_OF_PORT, BPF_CORE_READ(async, device));
	if (BPF_CORE_READ(async, event) != QP_ASYNC_DEVICE_FATAL)
		event.port = BPF_CORE_READ(async, element.port_num);
	return send_async(&event, async);
}
