// SPDX-License-Identifier: GPL-2.0-only
/*
 * Port counters and per-QP counter sets. Each event goes into exactly one set:
 * ib_core adds the live and the freed ones to the port's own.
 */
#include <linux/module.h>

#include "base/compat.h"
#include "qp/qp.h"

#define NUM_DESCS (SIM_NUM_STATS + SIM_NUM_OPTIONAL)

static unsigned int counter_sets = 4096;
module_param(counter_sets, uint, 0644);
MODULE_PARM_DESC(counter_sets, "Counter sets that a device has for its QPs (default 4096)");

/* All but the first four are named as in mlx5. */
static const struct rdma_stat_desc descs[NUM_DESCS] = {
	[SIM_TX_BYTES].name = "tx_bytes",
	[SIM_RX_BYTES].name = "rx_bytes",
	[SIM_TX_PKTS].name = "tx_pkts",
	[SIM_RX_PKTS].name = "rx_pkts",
	[SIM_RX_WRITE_REQUESTS].name = "rx_write_requests",
	[SIM_RX_READ_REQUESTS].name = "rx_read_requests",
	[SIM_RX_ATOMIC_REQUESTS].name = "rx_atomic_requests",
	[SIM_OUT_OF_BUFFER].name = "out_of_buffer",
	[SIM_OUT_OF_SEQUENCE].name = "out_of_sequence",
	[SIM_RNR_NAK_RETRY_ERR].name = "rnr_nak_retry_err",
	[SIM_LOCAL_ACK_TIMEOUT_ERR].name = "local_ack_timeout_err",
	[SIM_REQ_CQE_ERROR].name = "req_cqe_error",
	[SIM_REQ_CQE_FLUSH_ERROR].name = "req_cqe_flush_error",
	[SIM_REQ_REMOTE_ACCESS_ERRORS].name = "req_remote_access_errors",
	[SIM_REQ_REMOTE_INVALID_REQUEST].name = "req_remote_invalid_request",
	[SIM_REQ_RNR_RETRIES_EXCEEDED].name = "req_rnr_retries_exceeded",
	[SIM_REQ_TRANSPORT_RETRIES_EXCEEDED].name = "req_transport_retries_exceeded",
	[SIM_RESP_CQE_ERROR].name = "resp_cqe_error",
	[SIM_RESP_CQE_FLUSH_ERROR].name = "resp_cqe_flush_error",
	[SIM_RESP_LOCAL_LENGTH_ERROR].name = "resp_local_length_error",
	[SIM_RESP_REMOTE_ACCESS_ERRORS].name = "resp_remote_access_errors",
	[SIM_NP_ECN_MARKED_ROCE_PACKETS].name = "np_ecn_marked_roce_packets",
	[SIM_NP_CNP_SENT].name = "np_cnp_sent",
	[SIM_RP_CNP_HANDLED].name = "rp_cnp_handled",
	[SIM_NUM_STATS + SIM_OPT_TX_BYTES] = { "rdma_tx_bytes", IB_STAT_FLAG_OPTIONAL },
	[SIM_NUM_STATS + SIM_OPT_TX_PACKETS] = { "rdma_tx_packets", IB_STAT_FLAG_OPTIONAL },
	[SIM_NUM_STATS + SIM_OPT_RX_BYTES] = { "rdma_rx_bytes", IB_STAT_FLAG_OPTIONAL },
	[SIM_NUM_STATS + SIM_OPT_RX_PACKETS] = { "rdma_rx_packets", IB_STAT_FLAG_OPTIONAL },
};

/* Counting under the QP's lock means that nothing lands in a set after its unbind. */
static atomic64_t *values_of(struct sim_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	return (qp->counting ?: &qp->port->counters.default_set)->value;
}

void sim_count(struct sim_qp *qp, enum sim_stat stat)
{
	spin_lock(&qp->lock);
	atomic64_inc(&values_of(qp)[stat]);
	spin_unlock(&qp->lock);
}

static void add_to_flow(struct sim_flow *flow, struct sim_traffic traffic)
{
	atomic64_add(traffic.bytes, &flow->bytes);
	atomic64_add(traffic.packets, traffic.multicast ? &flow->multicast : &flow->unicast);
}

/* RoCE's receiver sends one notice for a marked message. InfiniBand's sender waits instead. */
static void count_congestion(struct sim_qp *qp, u32 sent, u32 received)
{
	atomic64_t *values = values_of(qp);

	if (qp->port->cable) {
		atomic64_add(sent, &qp->port->counters.link.xmit_wait);
		return;
	}
	atomic64_add(!!sent, &values[SIM_RP_CNP_HANDLED]);
	atomic64_add(!!received, &values[SIM_NP_CNP_SENT]);
	atomic64_add(received, &values[SIM_NP_ECN_MARKED_ROCE_PACKETS]);
}

void sim_count_traffic(struct sim_qp *qp, struct sim_traffic tx, struct sim_traffic rx)
{
	struct sim_port_counters *port;
	atomic64_t *values;

	spin_lock(&qp->lock);
	port = &qp->port->counters;
	values = values_of(qp);
	if (tx.packets) {
		atomic64_add(tx.bytes, &values[SIM_TX_BYTES]);
		atomic64_add(tx.packets, &values[SIM_TX_PKTS]);
		add_to_flow(&port->link.tx, tx);
		if (tx.switched)
			add_to_flow(&port->far_end->rx, tx);
	}
	if (rx.packets) {
		atomic64_add(rx.bytes, &values[SIM_RX_BYTES]);
		atomic64_add(rx.packets, &values[SIM_RX_PKTS]);
		add_to_flow(&port->link.rx, rx);
		if (rx.switched)
			add_to_flow(&port->far_end->tx, rx);
	}
	if (unlikely(tx.marked || rx.marked))
		count_congestion(qp, tx.marked, rx.marked);
	spin_unlock(&qp->lock);
}

/* As on mlx5, a bind in any state but RESET and RTS is pending until one of them. */
void sim_counter_follow_state(struct sim_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_RESET || qp->state == IB_QPS_RTS)
		qp->counting = qp->bound;
}

static void read_set(const struct sim_counter_set *set, struct rdma_hw_stats *stats)
{
	for (int i = 0; i < SIM_NUM_STATS; i++)
		stats->value[i] = atomic64_read(&set->value[i]);
}

static struct rdma_hw_stats *sim_alloc_hw_port_stats(struct ib_device *ibdev, u32 port_num)
{
	struct rdma_hw_stats *stats;

	stats = rdma_alloc_hw_stats_struct(descs, NUM_DESCS, RDMA_HW_STATS_DEFAULT_LIFESPAN);
	if (stats)
		bitmap_set(stats->is_disabled, SIM_NUM_STATS, SIM_NUM_OPTIONAL);
	return stats;
}

static u64 optional_source(const struct sim_port_counters *port, enum sim_optional_stat stat)
{
	switch (stat) {
	case SIM_OPT_TX_BYTES:
		return atomic64_read(&port->link.tx.bytes);
	case SIM_OPT_TX_PACKETS:
		return sim_flow_packets(&port->link.tx);
	case SIM_OPT_RX_BYTES:
		return atomic64_read(&port->link.rx.bytes);
	default:
		return sim_flow_packets(&port->link.rx);
	}
}

/* An optional counter starts from zero. ib_core checks the index, and hides one that is off. */
static int sim_modify_hw_stat(struct ib_device *ibdev, u32 port_num, unsigned int index,
			      bool enable)
{
	struct sim_port_counters *port = &sim_port(ibdev, port_num)->counters;
	enum sim_optional_stat stat = index - SIM_NUM_STATS;

	port->enabled_at[stat] = optional_source(port, stat);
	return 0;
}

static int sim_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num,
			    int index)
{
	const struct sim_port_counters *port = &sim_port(ibdev, port_num)->counters;

	read_set(&port->default_set, stats);
	for (int i = 0; i < SIM_NUM_OPTIONAL; i++)
		stats->value[SIM_NUM_STATS + i] = optional_source(port, i) - port->enabled_at[i];
	return NUM_DESCS;
}

static struct sim_table *table_of(const struct rdma_counter *counter)
{
	return &to_sim_device(counter->device)->counter_sets;
}

/* For a caller that has a reference to @counter, which keeps its set. */
static struct sim_counter_set *set_of(const struct rdma_counter *counter)
{
	struct sim_entry *entry = xa_load(&table_of(counter)->xa, counter->id);

	return container_of(entry, struct sim_counter_set, entry);
}

static int add_set(struct rdma_counter *counter)
{
	struct sim_counter_set *set = kzalloc(sizeof(*set), GFP_KERNEL);
	int err;

	if (!set)
		return -ENOMEM;
	err = sim_table_add(table_of(counter), &set->entry);
	if (err)
		kfree(set);
	else
		counter->id = set->entry.index;
	return err;
}

static int create_set(struct rdma_counter *counter, bool user)
{
	atomic_t *in_use = &to_sim_device(counter->device)->num_counter_sets;
	u64 limit = sim_limit_for(READ_ONCE(counter_sets), user);
	int err;

	err = atomic_inc_return(in_use) > limit ? -ENOSPC : add_set(counter);
	if (err)
		atomic_dec(in_use);
	return err;
}

static int sim_counter_dealloc(struct rdma_counter *counter)
{
	struct sim_counter_set *set = set_of(counter);

	sim_table_remove(table_of(counter), &set->entry);
	kfree(set);
	atomic_dec(&to_sim_device(counter->device)->num_counter_sets);
	return 0;
}

/* ib_core reads a set at every index that the port has, optional ones included. */
static struct rdma_hw_stats *sim_counter_alloc_stats(struct rdma_counter *counter)
{
	return sim_alloc_hw_port_stats(counter->device, counter->port);
}

/* Older kernels can still ask after sim_counter_dealloc(). The last reading then stands. */
static int sim_counter_update_stats(struct rdma_counter *counter)
{
	struct sim_entry *entry = sim_table_get(table_of(counter), counter->id);

	if (entry) {
		read_set(container_of(entry, struct sim_counter_set, entry), counter->stats);
		sim_entry_put(entry);
	}
	return 0;
}

/* ib_core checks that the QP is unbound, but under no lock. */
static int attach(struct sim_qp *qp, struct rdma_counter *counter)
{
	int err = 0;

	spin_lock(&qp->lock);
	if (qp->bound) {
		err = -EINVAL;
	} else {
		qp->bound = set_of(counter);
		qp->ibqp.counter = counter;
		sim_counter_follow_state(qp);
	}
	spin_unlock(&qp->lock);
	return err;
}

static int sim_counter_bind_qp(struct rdma_counter *counter,
			       struct ib_qp *ibqp SIM_AND_COUNTER_PORT)
{
	bool first = !counter->id;
	int err;

	if (READ_ONCE(to_sim_device(ibqp->device)->faults.refuse_bind))
		return -EIO;
	err = first ? create_set(counter, to_sim_qp(ibqp)->user) : 0;
	if (err)
		return err;
	err = attach(to_sim_qp(ibqp), counter);
	/* ib_core frees a counter whose first bind fails without telling the driver. */
	if (err && first)
		sim_counter_dealloc(counter);
	return err;
}

static int sim_counter_unbind_qp(struct ib_qp *ibqp SIM_AND_COUNTER_PORT)
{
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	spin_lock(&qp->lock);
	err = qp->bound ? 0 : -EINVAL;
	qp->bound = NULL;
	qp->counting = NULL;
	ibqp->counter = NULL;
	spin_unlock(&qp->lock);
	return err;
}

#ifdef SIM_HAVE_COUNTER_INIT
struct sim_counter {
	struct rdma_counter counter;
};

/* ib_core calls this without looking whether the driver has it. */
static void sim_counter_init(struct rdma_counter *counter)
{
}
#endif

const struct ib_device_ops sim_counter_ops = {
	.alloc_hw_port_stats = sim_alloc_hw_port_stats,
	.counter_alloc_stats = sim_counter_alloc_stats,
	.counter_bind_qp = sim_counter_bind_qp,
	.counter_dealloc = sim_counter_dealloc,
	.counter_unbind_qp = sim_counter_unbind_qp,
	.counter_update_stats = sim_counter_update_stats,
	.get_hw_stats = sim_get_hw_stats,
	.modify_hw_stat = sim_modify_hw_stat,
#ifdef SIM_HAVE_COUNTER_INIT
	.counter_init = sim_counter_init,

	INIT_RDMA_OBJ_SIZE(rdma_counter, sim_counter, counter),
#endif
};
