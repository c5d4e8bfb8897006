// SPDX-License-Identifier: GPL-2.0-only
/* Charges every object to a row of the report. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "lib/usage/traffic.h"
#include "obj/driver.h"
#include "obj/kept.h"
#include "obj/listing.h"
#include "obj/summary.h"

static const struct resource *const resources[USAGE_LISTINGS] = {
	&resource_ctx, &resource_pd,  &resource_cq,    &resource_qp,
	&resource_mr,  &resource_srq, &resource_cm_id, &resource_qp_counter,
};

struct counting {
	struct sink sink;
	struct usage_rows rows;
	struct map *gone;  /* devices, by index */
	bool must_restart; /* one went after some of its objects were counted */

	/* Of the device being listed */
	const struct driver *driver;
	struct traffic traffic;
	enum usage_object kind;
	bool has_objects;
	struct map with_qps; /* processes, on a driver that may hide them */
	u64 contexts;	     /* a digest of their numbers */
};

const char *usage_object_name(enum usage_object kind)
{
	static const char *const others[USAGE_GAP_KINDS] = {
		[USAGE_LIMITS] = "limits",
		[USAGE_OWNERS] = "owners",
		[USAGE_MR_BYTES] = "mr_bytes",
		[USAGE_STALLS] = "qp_stalled",
	};

	return kind < USAGE_LISTINGS ? resources[kind]->schema.name : others[kind];
}

static int add_mr(struct counting *counting, const struct object *mr, const struct owner *owner,
		  struct usage *row)
{
	const u64 length = object_number_or(mr, RDMA_NLDEV_ATTR_RES_MRLEN, 0);

	/* An MR of the whole address space has no length that could be added. */
	row->mr_bytes += length <= INT64_MAX ? length : 0;
	if (owner->kind == OWNER_KERNEL || row == &counting->rows.ignored)
		return 0;
	/* A program that registers memory and has no QP at all most likely has hidden ones. */
	if (counting->driver->has_unlisted_qps && !map_get(&counting->with_qps, owner->pid))
		row->devx_device = mr->device;
	if (length || !counting->driver->has_sizeless_dmabuf || row->unlisted[USAGE_MR_BYTES])
		return 0;
	return usage_add_row_gap(
		counting->rows.report, row, mr->device, USAGE_MR_BYTES,
		error_set(EOPNOTSUPP,
			  "some registered sizes are unknown: %s tells none for dma-buf MRs",
			  counting->driver->name));
}

static int judge_qp(struct counting *counting, const struct object *qp, const struct owner *owner,
		    struct usage *row)
{
	const struct usage_query *query = counting->rows.query;
	int result;

	if (!query->judge || row->unlisted[USAGE_STALLS] || row == &counting->rows.ignored)
		return 0;
	result = query->judge(query->judge_context, qp, owner->pid);
	if (result < 0)
		return usage_add_row_gap(counting->rows.report, row, qp->device, USAGE_STALLS,
					 result);
	row->stalled_qps += result;
	return 0;
}

static int add_qp(struct counting *counting, const struct object *qp, const struct owner *owner,
		  struct usage *row)
{
	if (counting->driver->has_unlisted_qps && owner->kind != OWNER_KERNEL &&
	    map_put(&counting->with_qps, owner->pid, row))
		return -ENOMEM;
	row->qps_in_error += object_number_or(qp, RDMA_NLDEV_ATTR_RES_STATE, 0) == QP_STATE_ERR;
	if (judge_qp(counting, qp, owner, row))
		return -ENOMEM;
	return counting->rows.query->omits_traffic ? 0 :
						     traffic_add_qp(&counting->traffic, qp, row);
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

	counting->has_objects = true;
	row->objects[counting->kind]++;
	row->inferred += owner.pid && !owner.thread;
	if (counting->kind == USAGE_CTX)
		counting->contexts += hash_bytes(object_number(object, RDMA_NLDEV_ATTR_RES_CTXN),
						 "", 1);
	if (counting->kind == USAGE_MR)
		return add_mr(counting, object, &owner, row);
	return counting->kind == USAGE_QP ? add_qp(counting, object, &owner, row) : 0;
}

static u64 max_age(const struct counting *counting, enum usage_object kind)
{
	const enum usage_reuse reuse = counting->rows.query->reuse;

	if (kind == USAGE_QP &&
	    (reuse == REUSE_QPS || (reuse == REUSE_COSTLY && counting->driver->asks_firmware)))
		return KEPT_MAX_AGE;
	return reuse == REUSE_ALL && kind != USAGE_CTX ? KEPT_MAX_AGE : 0;
}

static int list_objects(struct counting *counting, const struct device *device,
			enum usage_object kind)
{
	struct listing listing = listing_of_all(counting->rows.session, resources[kind], device);
	int err;

	listing.max_age = max_age(counting, kind);
	counting->kind = kind;
	err = resource_list(counting->rows.session, &listing, &counting->sink);
	if (!err && kind == USAGE_CTX && counting->rows.query->reuse)
		err = kept_note_contexts(counting->rows.session, device, counting->contexts);
	return err;
}

static int list_kind(struct counting *counting, const struct device *device, enum usage_object kind)
{
	const int err = kind == USAGE_COUNTER ? traffic_read_sets(&counting->traffic) :
						list_objects(counting, device, kind);

	if (!is_refusal(err) && err != -EAGAIN)
		return err;
	return usage_add_gap(counting->rows.report, device, kind, err) ? 0 : -ENOMEM;
}

/* A device's own row needs no owners, and the kernel counts some kinds that it does not list. */
static void take_kernels_counts(struct session *session, struct usage *row)
{
	const bool with_driver_qps = driver_of(session, row->last_device)->has_driver_qps;
	struct tally tally;

	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		if (row->unlisted[kind] &&
		    !resource_tally(session, row->last_device, resources[kind], with_driver_qps,
				    &tally) &&
		    (kind != USAGE_QP || !row->devx_device))
			row->objects[kind] = tally.count;
}

static int count_device(struct session *session, const struct device *device, void *context)
{
	struct counting *counting = context;
	int err = 0;

	if (map_get(counting->gone, device->index))
		return -ENODEV;
	counting->driver = driver_of(session, device);
	counting->traffic = (struct traffic){ &counting->rows, device };
	counting->has_objects = false;
	counting->contexts = 0;
	if (!counting->rows.query->omits_traffic)
		err = list_kind(counting, device, USAGE_COUNTER);
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS && !err; kind++)
		err = list_kind(counting, device, kind);
	err = err ?: traffic_charge(&counting->traffic);
	usage_mark_rows(counting->rows.report, device);
	traffic_free(&counting->traffic);
	map_clear(&counting->with_qps, NULL);
	if (err != -ENODEV)
		return err;
	counting->must_restart |= counting->has_objects;
	return map_put(counting->gone, device->index, counting->gone) ?: err;
}

u64 usage_key(const struct usage *usage)
{
	if (usage->kind == USAGE_PROCESS)
		return usage->pid;
	return hash_bytes(usage->kind, usage->name, strlen(usage->name));
}

const struct usage *usage_find(const struct usage_report *report, const struct usage *other)
{
	return map_get(&report->by_key, usage_key(other));
}

u64 usage_total_objects(const struct usage *usage)
{
	u64 total = 0;

	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		add_known(&total, usage->objects[kind]);
	return total;
}

/* dma-buf MRs hold a GPU's memory, so they are large. One more makes VALUE_UNKNOWN the smallest. */
static u64 size_rank(const struct usage *row)
{
	return row->unlisted[USAGE_MR_BYTES] ? UINT64_MAX : row->mr_bytes + 1;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct usage *a = *(struct usage *const *)left, *b = *(struct usage *const *)right;
	int order = compare_u64(size_rank(b), size_rank(a));

	order = order ?: compare_u64(usage_total_objects(b), usage_total_objects(a));
	return order ?: compare_u64(a->pid, b->pid) ?: strcmp(a->name, b->name);
}

static int finish(struct session *session, const struct usage_query *query,
		  struct usage_report *report)
{
	int err = 0;

	for (size_t i = 0; i < report->count; i++) {
		struct usage *row = report->rows[i];

		if (!query->judge)
			row->stalled_qps = VALUE_UNKNOWN;
		err = usage_finish_row(session, report, row) ?: err;
		if (query->by == BY_DEVICE && !query->pid)
			take_kernels_counts(session, row);
		err = map_put(&report->by_key, usage_key(row), row) ?: err;
	}
	if (report->count)
		qsort(report->rows, report->count, sizeof(*report->rows), compare_sizes);
	return err;
}

int usage_collect(struct session *session, const struct usage_query *query,
		  struct usage_report *report)
{
	const size_t earlier_gaps = session->host->gap_count;
	char reason[MESSAGE_SIZE];
	struct counting counting;
	struct map gone = {};
	int err;

	*report = (struct usage_report){};
	do {
		usage_report_free(report);
		counting = (struct counting){ { take_object }, { session, query, report }, &gone };
		err = for_each_device(session, &query->scope, count_device, &counting);
		map_clear(&counting.rows.by_name, NULL);
		map_clear(&counting.rows.processes, free);
	} while (err == -ENODEV && counting.must_restart);
	map_clear(&gone, NULL);
	report->met_unreadable = session->host->gap_count > earlier_gaps;

	snprintf(reason, sizeof(reason), "%s", error_reason());
	return finish(session, query, report) ?: err ? error_set(-err, "%s", reason) : 0;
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
	map_clear(&report->by_key, NULL);
	free(report->rows);
	free(report->gaps);
	*report = (struct usage_report){};
}
