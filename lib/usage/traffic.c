// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/usage/traffic.h"
#include "obj/driver.h"
#include "obj/listing.h"

struct counter_set {
	u64 tx_bytes, rx_bytes, errors;
	bool is_manual;
	struct usage *row; /* of its QPs so far */
	bool is_shared;	   /* between rows */
};

struct held_qp {
	u32 lqpn, state;
	bool is_users;
	struct usage *row;
};

static int index_qps(struct traffic *traffic, const struct value *qps, struct counter_set *set)
{
	for (size_t i = 0; i < qps->count; i++)
		for (u64 lqpn = qps->ranges[i].first; lqpn <= qps->ranges[i].last; lqpn++)
			if (map_put(&traffic->set_of_qp, lqpn, set))
				return -ENOMEM;
	return 0;
}

static void read_figures(const struct driver *driver, const struct record *record,
			 struct counter_set *set)
{
	const struct value counters = record_attr(record, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);

	set->tx_bytes = driver_counters_sum(driver, &counters, COUNTER_TX_BYTES);
	set->rx_bytes = driver_counters_sum(driver, &counters, COUNTER_RX_BYTES);
	set->errors = driver_counters_sum(driver, &counters, COUNTER_FATAL);
	add_known(&set->errors, driver_counters_sum(driver, &counters, COUNTER_RECOVERED));
}

static int take_set(struct sink *sink, const struct record *record)
{
	struct traffic *traffic = container_of(sink, struct traffic, sink);
	const struct object *object = record->data;
	const u64 cntn = object_number(object, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
	struct counter_set *set = map_get_or_add(&traffic->sets, cntn, sizeof(*set));
	struct value qps;

	if (!set)
		return -ENOMEM;
	read_figures(driver_of(object->session, object->device), record, set);
	set->is_manual = object_number(object, RDMA_NLDEV_ATTR_STAT_MODE) ==
			 RDMA_COUNTER_MODE_MANUAL;
	qps = counter_set_qps(object);
	return index_qps(traffic, &qps, set);
}

int traffic_read_sets(struct traffic *traffic)
{
	struct session *session = traffic->rows->session;
	const struct listing sets = listing_of_all(session, &resource_qp_counter, traffic->device);

	traffic->sink.put = take_set;
	return resource_list(session, &sets, &traffic->sink);
}

int traffic_add_qp(struct traffic *traffic, const struct object *qp, struct usage *row)
{
	const u64 type = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE);
	const bool is_users = !object_attr(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	struct held_qp *held;

	/* These serve the port or the driver, and carry nobody's data. */
	if (type <= QP_TYPE_GSI || (type == QP_TYPE_DRIVER && !is_users))
		return 0;
	held = array_add(traffic->qps, traffic->qp_count);
	if (!held)
		return -ENOMEM;
	*held = (struct held_qp){ object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN),
				  object_number_or(qp, RDMA_NLDEV_ATTR_RES_STATE, QP_STATE_RTS),
				  is_users, row };
	return 0;
}

static struct counter_set *set_of(const struct traffic *traffic, const struct held_qp *qp)
{
	return map_get(&traffic->set_of_qp, qp->lqpn);
}

/* A driver applies a manual bind only in RTS. */
static bool is_counted(const struct traffic *traffic, const struct held_qp *qp)
{
	const struct counter_set *set = set_of(traffic, qp);

	if (qp->state < QP_STATE_RTR)
		return true;
	return set && !set->is_shared && !(set->is_manual && qp->state == QP_STATE_RTR);
}

/* Auto mode binds all of a user's QPs, so one without a set may be younger than their listing. */
static bool may_have_missed_binds(const struct traffic *traffic)
{
	const struct counter_set *set;
	bool has_auto_set = false;

	for (size_t cursor = 0; (set = map_next(&traffic->sets, &cursor));)
		has_auto_set |= !set->is_manual;
	array_for_each(qp, traffic->qps, traffic->qp_count)
		if (has_auto_set && qp->is_users && qp->state >= QP_STATE_RTR &&
		    !set_of(traffic, qp))
			return true;
	return false;
}

static void find_rows_of_sets(struct traffic *traffic)
{
	array_for_each(qp, traffic->qps, traffic->qp_count) {
		struct counter_set *set = set_of(traffic, qp);

		if (!set)
			continue;
		set->is_shared |= set->row && set->row != qp->row;
		set->row = qp->row;
	}
}

static u64 sum_of_both(u64 a, u64 b)
{
	return a == VALUE_UNKNOWN || b == VALUE_UNKNOWN ? VALUE_UNKNOWN : a + b;
}

static int charge_set(struct traffic *traffic, const struct counter_set *set)
{
	const struct owner nobody = { OWNER_UNKNOWN };
	struct usage *row = set->is_shared ? usage_row(traffic->rows, traffic->device, &nobody) :
					     set->row;

	if (!row)
		return error_no_memory();
	row->set_count++;
	row->tx_bytes = sum_of_both(row->tx_bytes, set->tx_bytes);
	row->rx_bytes = sum_of_both(row->rx_bytes, set->rx_bytes);
	row->errors = sum_of_both(row->errors, set->errors);
	return 0;
}

int traffic_charge(struct traffic *traffic)
{
	const struct counter_set *set;
	int err = 0;

	/* If that fails, those QPs stay uncounted. */
	if (may_have_missed_binds(traffic) && traffic_read_sets(traffic) == -ENOMEM)
		return -ENOMEM;
	find_rows_of_sets(traffic);
	array_for_each(qp, traffic->qps, traffic->qp_count)
		qp->row->uncounted_qps += !is_counted(traffic, qp);
	for (size_t cursor = 0; !err && (set = map_next(&traffic->sets, &cursor));)
		err = set->row ? charge_set(traffic, set) : 0;
	traffic->rows->report->has_counter_sets |= traffic->sets.count > 0;
	return err;
}

void traffic_free(struct traffic *traffic)
{
	map_clear(&traffic->set_of_qp, NULL);
	map_clear(&traffic->sets, free);
	free(traffic->qps);
}
