// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "port/link.h"
#include "usage/usage.h"
#include "rdma/top/model.h"

struct port_reader {
	struct sink sink;
	struct entries *entries;
};

/* A device that goes is no news: its rows go with it. */
static int tolerate(int err)
{
	if (err == -ENOMEM)
		return err;
	if (err && err != -ENODEV)
		warning("%s", error_reason());
	return 0;
}

/* The only reading of the clock that rates depend on. */
static int end_sample(const struct model *model, struct entries *entries, int err)
{
	struct host *host = model->session->host;

	return entries_advance(entries, host->now(host)) ?: err;
}

static int take_port(struct sink *sink, const struct record *record)
{
	const struct port *port = link_port(record->data);
	struct entry *entry = entries_add(container_of(sink, struct port_reader, sink)->entries,
					  (u64)port->device_index << 32 | port->number, record);

	if (!entry)
		return -ENOMEM;
	entry->health = port->state == PORT_STATE_ACTIVE ? HEALTH_GOOD : HEALTH_BAD;
	return 0;
}

static double sum_of_known(const struct entries *entries, enum role role)
{
	double sum = NAN;

	array_for_each(entry, entries->list, entries->count) {
		const double rate = entry_number(entry, entries->columns.by_role[role]);

		if (!isnan(rate))
			sum = (isnan(sum) ? 0 : sum) + rate;
	}
	return sum;
}

/* The device is followed through a change of name. Once it has gone, there is nothing to read. */
static int find_scope(const struct model *model, struct scope *scope)
{
	struct session *session = model->session;
	const int err = session_load_devices(session);

	*scope = (struct scope){};
	array_for_each(device, session->devices, session->device_count)
		if (device->index == model->device_index)
			scope->device = device;
	return err ?: scope->device || model->device_index == VALUE_UNKNOWN ? 0 : -ENODEV;
}

static int sample_ports(struct model *model)
{
	struct entries *entries = &model->entries[PANE_PORTS];
	struct port_reader reader = { { take_port }, entries };
	struct scope scope;
	int err = tolerate(find_scope(model, &scope) ?:
				   link_list(model->session, &scope, &reader.sink));

	err = end_sample(model, entries, err);
	history_add(&model->tx, sum_of_known(entries, ROLE_TX));
	history_add(&model->rx, sum_of_known(entries, ROLE_RX));
	return err;
}

/* After a listing that broke off, the sums are too low by an unknown amount. */
static int add_owner(struct entries *entries, const struct usage *usage, bool is_complete)
{
	const struct record record = { &usage_schema, usage };
	struct entry *entry = entries_add(entries, usage_key(usage), &record);

	if (!entry)
		return -ENOMEM;
	entry->id = usage->pid;
	array_for_each(column, &entries->columns.list[0], entries->columns.count)
		if (column->field->adds_up || field_is_counter(column->field))
			entry_cell(entry, column)->is_present &= is_complete;
	return 0;
}

/* What a kernel lacks is news only once. QPs that cannot be judged come and go all the time. */
static void warn_of_new_gaps(struct model *model, const struct usage_report *report)
{
	const bool has_unread = host_take_gap(model->session->host);
	u64 digest = has_unread;

	array_for_each(gap, report->gaps, report->gap_count)
		if (gap->kind != USAGE_STALLS)
			digest = hash_bytes(digest, gap->reason, strlen(gap->reason));
	if (digest == model->gaps_digest)
		return;
	if (has_unread)
		warning("some figures may be missing: %s", error_reason());
	usage_warn_of_gaps(report);
	model->gaps_digest = digest;
}

/* The report that follows tells of a device that has gone. */
static int look_for_stalls(struct model *model)
{
	struct stalls *stalls = &model->stalls;
	struct scope scope;
	int err;

	if (find_scope(model, &scope))
		return 0;
	err = stalls_update(stalls, model->session, &scope);
	if (stalls->no_look && stalls->no_look != model->told_no_look) {
		warning("whether some QPs are stalled is unknown: %s", stalls->no_look);
		model->told_no_look = stalls->no_look;
	}
	return err;
}

static int collect_usage(struct model *model, enum usage_by by, struct usage_report *report)
{
	struct usage_query query = { by, .judge = stalls_judge, .judge_context = &model->stalls };
	const int err = find_scope(model, &query.scope);

	query.reuse = model->stalls.has_copies ? REUSE_QPS : REUSE_COSTLY;
	return err ?: usage_collect(model->session, &query, report);
}

static int sample_usage(struct model *model, enum pane_id owners)
{
	static const enum usage_by groupings[PANES] = {
		[PANE_PROCESSES] = BY_PROCESS,
		[PANE_CGROUPS] = BY_CGROUP,
		[PANE_JOBS] = BY_JOB,
	};
	struct entries *entries = &model->entries[owners];
	struct usage_report report = {};
	const int result = collect_usage(model, groupings[owners], &report);
	int err = tolerate(result);

	for (size_t i = 0; i < report.count && !err; i++)
		err = add_owner(entries, report.rows[i], !result || result == -ENODEV);
	warn_of_new_gaps(model, &report);
	usage_report_free(&report);
	/* The others' totals would grow old, and their next rates span the whole absence. */
	for (enum pane_id other = PANE_PROCESSES; other <= PANE_JOBS; other++)
		if (other != owners)
			entries_clear(&model->entries[other]);
	return end_sample(model, entries, err);
}

static int sample_qps(struct model *model, u32 pid)
{
	struct entries *entries = &model->entries[PANE_QPS];
	struct scope scope;
	const int err = pid ? find_scope(model, &scope) ?: qps_read(model, &scope, pid) : 0;

	return end_sample(model, entries, tolerate(err));
}

int model_sample_owners(struct model *model, enum pane_id owners, u32 pid)
{
	session_forget(model->session);
	return sample_usage(model, owners) ?: sample_qps(model, pid);
}

int model_sample(struct model *model, enum pane_id owners, u32 pid)
{
	int err;

	session_forget(model->session);
	err = sample_ports(model) ?: look_for_stalls(model);
	return err ?: sample_usage(model, owners) ?: sample_qps(model, pid);
}

int model_init(struct model *model, struct session *session, const struct device *device)
{
	const struct schema *const schemas[PANES] = { &link_schema, &usage_schema, &usage_schema,
						      &usage_schema, &resource_qp.schema };
	int err = 0;

	*model = (struct model){ session, device ? device->index : VALUE_UNKNOWN };
	for (enum pane_id id = 0; id < PANES && !err; id++)
		err = columns_init(&model->entries[id].columns, id, schemas[id]);
	return err;
}

void model_free(struct model *model)
{
	for (enum pane_id id = 0; id < PANES; id++) {
		entries_clear(&model->entries[id]);
		row_type_free(&model->entries[id].columns.type);
	}
	stalls_free(&model->stalls);
}
