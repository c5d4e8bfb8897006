// SPDX-License-Identifier: GPL-2.0-only
/* Charges every object, and every QP counter set, to a row of the report. */
#include <stdlib.h>

#include "obj/summary.h"
#include "obj/listing.h"
#include "base/error.h"
#include "usage/usage.h"

static const struct resource *const resources[USAGE_LISTINGS] = {
	&resource_ctx, &resource_pd,  &resource_cq,    &resource_qp,
	&resource_mr,  &resource_srq, &resource_cm_id, &resource_qp_counter,
};

struct counter_set {
	u64 tx_bytes, rx_bytes;
	struct usage *row; /* of its QPs so far */
	bool is_shared;	   /* between rows */
};

struct counting {
	struct sink sink;
	struct usage_rows rows;
	enum usage_object kind; /* being listed */
	struct map counters;	/* by cntn */
	struct map counter_of_qp;
};

const char *usage_object_name(enum usage_object kind)
{
	return resources[kind]->schema.name;
}

static int index_qps(struct counting *counting, const struct value *qps, struct counter_set *set)
{
	for (size_t i = 0; i < qps->count; i++)
		for (u64 lqpn = qps->ranges[i].first; lqpn <= qps->ranges[i].last; lqpn++)
			if (map_put(&counting->counter_of_qp, lqpn, set))
				return -ENOMEM;
	return 0;
}

static int take_counter(struct sink *sink, const struct record *record)
{
	struct counting *counting = container_of(sink, struct counting, sink);
	const u64 cntn = object_number(record->data, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
	struct counter_set *set = map_get_or_add(&counting->counters, cntn, sizeof(*set));
	const struct value qps = counter_set_qps(record->data);

	if (!set)
		return -ENOMEM;
	counter_set_bytes(record, &set->tx_bytes, &set->rx_bytes);
	return index_qps(counting, &qps, set);
}

static void note_qp(struct counting *counting, const struct object *qp, struct usage *row)
{
	const u64 lqpn = object_number_or(qp, RDMA_NLDEV_ATTR_RES_LQPN, 0);
	struct counter_set *set = map_get(&counting->counter_of_qp, lqpn);

	row->qps_in_error += object_number_or(qp, RDMA_NLDEV_ATTR_RES_STATE, 0) == QP_STATE_ERR;
	if (!set)
		return;
	set->is_shared |= set->row && set->row != row;
	set->row = row;
}

static int take_object(struct sink *sink, const struct record *record)
{
	struct counting *counting = container_of(sink, struct counting, sink);
	const struct object *object = record->data;
	struct owner owner;
	struct usage *row;
	const int err = owner_find(object, &owner);

	if (err)
		return err;
	row = usage_row(&counting->rows, object->device, &owner);
	if (!row)
		return error_no_memory();
	row->objects[counting->kind]++;
	row->inferred += owner.pid && !owner.thread;
	if (counting->kind == USAGE_MR) {
		/* An MR of the whole address space has no length that could be added. */
		const u64 length = object_number_or(object, RDMA_NLDEV_ATTR_RES_MRLEN, 0);

		row->mr_bytes += length <= INT64_MAX ? length : 0;
	} else if (counting->kind == USAGE_QP) {
		note_qp(counting, object, row);
	}
	return 0;
}

static int charge_traffic(struct counting *counting, const struct device *device)
{
	const struct owner nobody = { OWNER_UNKNOWN };
	const struct counter_set *set;

	for (size_t cursor = 0; (set = map_next(&counting->counters, &cursor));) {
		struct usage *row = set->row;

		if (!row || (set->tx_bytes == VALUE_UNKNOWN && set->rx_bytes == VALUE_UNKNOWN))
			continue;
		if (set->is_shared)
			row = usage_row(&counting->rows, device, &nobody);
		if (!row)
			return error_no_memory();
		add_known(&row->tx_bytes, set->tx_bytes);
		add_known(&row->rx_bytes, set->rx_bytes);
	}
	return 0;
}

static int list_kind(struct counting *counting, const struct device *device, enum usage_object kind)
{
	const struct listing listing = { resources[kind], { .device = device }, .any_order = true };
	int err;

	counting->kind = kind;
	counting->sink.put = kind == USAGE_COUNTER ? take_counter : take_object;
	err = resource_list(counting->rows.session, &listing, &counting->sink);
	return is_refusal(err) ? usage_add_gap(counting->rows.report, device, kind, err) : err;
}

/* A device's own row needs no owners, and the kernel counts some kinds that it does not list. */
static void take_kernels_counts(struct session *session, struct usage *row)
{
	struct tally tally;

	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		if (row->unlisted[kind] &&
		    !resource_tally(session, row->last_device, resources[kind], false, &tally))
			row->objects[kind] = tally.count;
}

static int count_device(struct session *session, const struct device *device, void *context)
{
	struct counting *counting = context;
	int err = list_kind(counting, device, USAGE_COUNTER);

	for (enum usage_object kind = 0; kind < USAGE_OBJECTS && !err; kind++)
		err = list_kind(counting, device, kind);
	err = err ?: charge_traffic(counting, device);
	usage_mark_rows(counting->rows.report, device, counting->counters.count);

	map_clear(&counting->counter_of_qp, NULL);
	map_clear(&counting->counters, free);
	return err;
}

u64 usage_total_objects(const struct usage *usage)
{
	u64 total = 0;

	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		add_known(&total, usage->objects[kind]);
	return total;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct usage *a = *(struct usage *const *)left, *b = *(struct usage *const *)right;
	/* One more makes VALUE_UNKNOWN the smallest. */
	int order = compare_u64(b->mr_bytes + 1, a->mr_bytes + 1);

	order = order ?: compare_u64(usage_total_objects(b), usage_total_objects(a));
	return order ?: compare_u64(a->pid, b->pid) ?: strcmp(a->name, b->name);
}

int usage_collect(struct session *session, const struct usage_query *query,
		  struct usage_report *report)
{
	struct counting counting = { .rows = { session, query, report } };
	int err;

	*report = (struct usage_report){};
	err = for_each_device(session, &query->scope, count_device, &counting);
	map_clear(&counting.rows.by_name, NULL);
	map_clear(&counting.rows.by_pid, NULL);
	for (size_t i = 0; i < report->count; i++) {
		usage_drop_partial_sums(report->rows[i]);
		if (query->by == BY_DEVICE && !query->pid)
			take_kernels_counts(session, report->rows[i]);
	}
	if (report->count)
		qsort(report->rows, report->count, sizeof(*report->rows), compare_sizes);
	return err;
}

void usage_report_free(struct usage_report *report)
{
	while (report->count) {
		struct usage *row = report->rows[--report->count];

		free(row->name);
		free(row->cgroup);
		free(row);
	}
	while (report->gap_count)
		free(report->gaps[--report->gap_count].reason);
	free(report->rows);
	free(report->gaps);
	*report = (struct usage_report){};
}
