// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "rdma/top/model.h"

/* A device that goes is no news: its rows go with it. */
static int tolerate(int err)
{
	if (err == -ENOMEM)
		return err;
	if (err && err != -ENODEV)
		warning("%s", error_reason());
	return 0;
}

/* The error counter that rose most since @old, or NULL. */
static const char *rising_error(const struct port *port, const struct port *old)
{
	const char *name = NULL;
	u64 most = 0;

	for (size_t i = 0; old && i < port->counter_count; i++) {
		const struct counter *counter = &port->counters[i];
		const struct error_counter *kind = port_error_kind(port, counter);
		const u64 before = port_counter(old, counter->name);

		if (kind && !kind->is_routine && counter->value > before &&
		    counter->value - before > most) {
			most = counter->value - before;
			name = counter->name;
		}
	}
	return name;
}

static int add_port(struct entries *entries, const struct port *port, const struct ports *before)
{
	const struct port *old = ports_find(before, port->device_index, port->number);
	struct entry *entry = entries_add(entries, (u64)port->device_index << 32 | port->number);
	int err;

	if (!entry)
		return -ENOMEM;
	entry->health = port->state == PORT_STATE_ACTIVE ? HEALTH_GOOD : HEALTH_BAD;
	entry->figures[FIGURE_TX_BYTES] = port->tx_bytes;
	entry->figures[FIGURE_RX_BYTES] = port->rx_bytes;
	entry->figures[FIGURE_TX_PACKETS] = port->tx_packets;
	entry->figures[FIGURE_RX_PACKETS] = port->rx_packets;
	entry->figures[FIGURE_ERRORS] = port->errors;
	err = entry_set_link(entry, port->device, port->number);
	err = err ?: entry_set_text(entry, LABEL_STATE, port->state_name);
	err = err ?: entry_set_text(entry, LABEL_NETDEV, port->netdev);
	return err ?: entry_set_text(entry, LABEL_LAST_ERROR, rising_error(port, old));
}

static double sum_of_known(const struct entries *entries, enum figure figure)
{
	double sum = NAN;

	for (size_t i = 0; i < entries->count; i++)
		if (!isnan(entries->list[i].rates[figure]))
			sum = (isnan(sum) ? 0 : sum) + entries->list[i].rates[figure];
	return sum;
}

static int sample_ports(struct model *model)
{
	struct entries *entries = &model->entries[SUBJECT_PORTS], fresh = { .time = clock_now() };
	struct ports ports;
	int err = tolerate(ports_read(model->session, &(const struct scope){}, &ports));

	for (size_t i = 0; i < ports.count && !err; i++)
		err = add_port(&fresh, &ports.list[i], &model->ports);
	ports_free(&model->ports);
	model->ports = ports;
	err = entries_advance(entries, &fresh, true) ?: err;
	history_add(&model->tx, sum_of_known(entries, FIGURE_TX_BYTES));
	history_add(&model->rx, sum_of_known(entries, FIGURE_RX_BYTES));
	return err;
}

/* A process stays the same when it changes its name. */
static u64 owner_key(const struct usage *usage)
{
	if (usage->kind == USAGE_PROCESS)
		return usage->pid;
	return hash_bytes(usage->kind, usage->name, strlen(usage->name));
}

static void set_objects(struct entry *entry, const struct usage *usage)
{
	memcpy(&entry->figures[FIGURE_CTX], usage->objects, sizeof(usage->objects));
	entry->figures[FIGURE_QP_ERR] = usage->qps_in_error;
	entry->figures[FIGURE_REGISTERED] = usage->mr_bytes;
	entry->figures[FIGURE_TX_BYTES] = usage->tx_bytes;
	entry->figures[FIGURE_RX_BYTES] = usage->rx_bytes;
}

/* After a listing that broke off, the sums are too low by an unknown amount. */
static int add_owner(struct entries *entries, const struct usage *usage, bool is_complete)
{
	const struct record record = { &usage_schema, usage };
	struct entry *entry = entries_add(entries, owner_key(usage));
	int err;

	if (!entry)
		return -ENOMEM;
	if (is_complete)
		set_objects(entry, usage);
	entry->figures[FIGURE_PID] = usage->pid;
	entry->figures[FIGURE_UID] = usage->uid;
	entry->figures[FIGURE_PINNED] = usage->memlock.pinned;
	entry->figures[FIGURE_HEADROOM] = usage->memlock.headroom;
	err = entry_set_field(entry, LABEL_NAME, &record, "owner");
	err = err ?: entry_set_field(entry, LABEL_JOB, &record, "job");
	return err ?: entry_set_field(entry, LABEL_CGROUP, &record, "cgroup");
}

/* What a kernel lacks is news only once. */
static void warn_of_new_gaps(struct model *model, const struct usage_report *report)
{
	u64 digest = 0;

	array_for_each(gap, report->gaps, report->gap_count)
		digest = hash_bytes(digest, gap->reason, strlen(gap->reason));
	if (digest != model->gaps_digest)
		usage_warn_of_gaps(report);
	model->gaps_digest = digest;
}

static int sample_usage(struct model *model, enum subject owners)
{
	const struct usage_query query = { owners == SUBJECT_CGROUPS ? BY_CGROUP : BY_PROCESS };
	struct entries fresh = { .time = clock_now() };
	struct usage_report report;
	const int result = usage_collect(model->session, &query, &report);
	int err = tolerate(result);

	for (size_t i = 0; i < report.count && !err; i++)
		err = add_owner(&fresh, report.rows[i], !result || result == -ENODEV);
	warn_of_new_gaps(model, &report);
	usage_report_free(&report);
	/* The others' totals would grow old, and their next rates span the whole absence. */
	entries_free(&model->entries[query.by == BY_CGROUP ? SUBJECT_PROCESSES : SUBJECT_CGROUPS]);
	return entries_advance(&model->entries[owners], &fresh, true) ?: err;
}

static int sample_qps(struct model *model, u32 pid)
{
	struct entries fresh = { .time = clock_now() };
	const int err = pid ? tolerate(qps_read(model->session, pid, &fresh)) : 0;

	return entries_advance(&model->entries[SUBJECT_QPS], &fresh, false) ?: err;
}

int model_sample_owners(struct model *model, enum subject owners, u32 pid)
{
	session_forget(model->session);
	return sample_usage(model, owners) ?: sample_qps(model, pid);
}

int model_sample(struct model *model, enum subject owners, u32 pid)
{
	session_forget(model->session);
	return sample_ports(model) ?: sample_usage(model, owners) ?: sample_qps(model, pid);
}

void model_free(struct model *model)
{
	for (enum subject subject = 0; subject < SUBJECTS; subject++)
		entries_free(&model->entries[subject]);
	ports_free(&model->ports);
}
