// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>

#include "base/array.h"
#include "conn/conn.h"
#include "health/facts.h"
#include "obj/frmr.h"
#include "obj/summary.h"
#include "obj/system.h"
#include "port/counter_mode.h"
#include "port/link.h"
#include "port/port_counters.h"
#include "query/qp.h"
#include "rdma/snapshot/collect.h"
#include "snapshot/routes.h"
#include "sys/capability.h"
#include "sys/holder.h"

struct collector {
	struct sink every_field, objects;
	struct session session;
	struct recorder *recorder;
	struct map owners;	/* those whose fields this frame has read */
	struct map threads;	/* all that were met, as the ids behind them */
	struct map views;	/* a process in each, as its id, by a hash of the view */
	bool has_paging_mrs;	/* the device that is being read */
	struct map mr_counters; /* the devices whose MRs have some, by index */
	struct facts facts;	/* for their samples */
	struct conns conns;
	u32 chosen;
};

static const struct scope everything;

/* QPs come last, since they alone need the firmware, which may hang. */
static const struct resource *const tables[] = {
	&resource_cm_id, &resource_ctx, &resource_pd, &resource_cq,
	&resource_srq,	 &resource_mr,	&resource_qp,
};

static int read_every_field(struct sink *sink, const struct record *record)
{
	struct value value;

	array_for_each(field, record->schema->fields, record->schema->count)
		record_get(record, field, &value);
	return 0;
}

/* Does nothing for an @id of 0. */
static void note(struct collector *collector, struct map *map, u64 key, u32 id)
{
	u32 *slot = id ? map_get_or_add(map, key, sizeof(*slot)) : NULL;

	collector->recorder->is_out_of_memory |= id && !slot;
	if (slot)
		*slot = id;
}

/* What an object's fields ask depends only on its owner. */
static int take_object(struct sink *sink, const struct record *record)
{
	struct collector *collector = container_of(sink, struct collector, objects);
	const struct object *object = record->data;
	const struct span driver = attr_payload(object_attr(object, RDMA_NLDEV_ATTR_DRIVER));
	struct owner owner;
	u64 key;

	if (record->schema == &resource_mr_counters.schema) {
		note(collector, &collector->mr_counters, object->device->index,
		     !!object_attr(object, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
		return 0;
	}
	if (record->schema == &resource_mr.schema && driver.length)
		collector->has_paging_mrs |= !!memmem(driver.data, driver.length, "odp",
						      sizeof("odp"));
	owner_find(object, &owner);
	key = (u64)owner.thread << 32 | owner.pid;
	if (map_get(&collector->owners, key))
		return 0;
	note(collector, &collector->threads, owner.thread, owner.thread);
	note(collector, &collector->threads, owner.pid, owner.pid);
	return map_put(&collector->owners, key, collector) ?: read_every_field(sink, record);
}

static void list(struct collector *collector, const struct resource *resource,
		 const struct device *device)
{
	const struct listing listing = { resource, { device }, .any_order = true };

	resource_list(&collector->session, &listing, &collector->objects);
}

/* First in each frame, so that little lies between one reading and the next. */
static void read_counters(struct collector *collector)
{
	session_forget(&collector->session);
	map_clear(&collector->owners, NULL);
	link_list(&collector->session, &everything, &collector->every_field);
	/* That has passed over those of a port whose state cannot be read. */
	port_counters_list(&collector->session, &everything, &collector->every_field);
	array_for_each(device, collector->session.devices, collector->session.device_count) {
		list(collector, &resource_qp_counter, device);
		if (map_get(&collector->mr_counters, device->index))
			list(collector, &resource_mr_counters, device);
	}
}

static bool has_driver_qps(struct session *session, const struct device *device)
{
	struct tally plain, all;

	resource_tally(session, device, &resource_qp, false, &plain);
	resource_tally(session, device, &resource_qp, true, &all);
	return all.count != plain.count;
}

static void note_holders(struct collector *collector, const struct device *device)
{
	struct holders holders = {};
	struct uverbs_node node;
	struct tally contexts;

	resource_tally(&collector->session, device, &resource_ctx, false, &contexts);
	if (contexts.count && !device_uverbs(&collector->session, device, &node))
		holders_read(collector->session.host, 0, node.number, &holders);
	array_for_each(holder, holders.list, holders.count)
		note(collector, &collector->threads, holder->pid, holder->pid);
	free(holders.list);
}

/*
 * Asking costs as much as listing the MRs again. These drivers count only for
 * MRs that are paged on demand, and name those in the plain listing.
 */
static bool may_have_mr_counters(struct collector *collector, const struct device *device)
{
	struct uverbs_node node;

	return collector->has_paging_mrs || device_uverbs(&collector->session, device, &node) ||
	       (node.driver_id != RDMA_DRIVER_MLX5 && node.driver_id != RDMA_DRIVER_RXE);
}

static void read_table(struct collector *collector, const struct resource *resource,
		       const struct device *device)
{
	struct listing listing = { resource, { device }, .any_order = true };
	struct session *session = &collector->session;

	resource_list(session, &listing, &collector->objects);
	listing.with_driver_qps = resource == &resource_qp && has_driver_qps(session, device);
	if (listing.with_driver_qps)
		resource_list(session, &listing, &collector->objects);
	listing.raw = collector->recorder->snapshot->has_keys && resource->table.raw_command;
	if (listing.raw)
		resource_list(session, &listing, &collector->every_field);
}

static int read_device(struct session *session, const struct device *device, void *context)
{
	struct collector *collector = context;
	struct sink *sink = &collector->every_field;
	const struct scope scope = { device };

	device_list(session, &scope, sink);
	optional_counters_list(session, &scope, false, sink);
	counter_mode_list(session, &scope, sink);
	frmr_list(session, &(const struct listing){ .scope = scope }, sink);
	collector->has_paging_mrs = false;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		read_table(collector, tables[i], device);
	if (may_have_mr_counters(collector, device))
		list(collector, &resource_mr_counters, device);
	note_holders(collector, device);
	return 0;
}

static void query_process(struct collector *collector, u32 pid)
{
	static const struct query_kind *const kinds[] = { &query_ctx, &query_pd, &query_mr };
	const struct query query = { pid, .fd = VALUE_UNKNOWN, .handle = VALUE_UNKNOWN };
	struct qp_answers qps = {};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		query_run(&collector->session, kinds[i], &query, &collector->every_field);
	query_qps_read(&collector->session, &query, &qps);
	free(qps.list);
}

static void read_process(struct collector *collector, u32 pid)
{
	struct cgroup_limit limits[CGROUP_RESOURCES];
	struct session *session = &collector->session;
	struct process_facts process = { pid };
	struct question user = { SOURCE_USER };
	const char *cgroup = task_cgroup(&session->tasks, pid);

	if (task_uid(&session->tasks, pid, &user.id))
		host_confirm(session->host, &user);
	process_read(session, &process);
	if (pid == collector->chosen)
		process_probe(session->host, &process);
	process_free(&process);
	if (cgroup)
		cgroup_limits_read(session->host, cgroup, "", limits);
	if (collector->recorder->snapshot->has_queries)
		query_process(collector, pid);
}

static void note_view(struct collector *collector, u32 pid)
{
	const char *view = collector->recorder->view;
	struct host *host = collector->session.host;

	if (!host->enter(host, pid) && *view)
		note(collector, &collector->views, hash_bytes(0, view, strlen(view)), pid);
	host->enter(host, 0);
}

static void read_processes(struct collector *collector)
{
	struct map processes = {};
	const u32 *id;
	u32 pid;

	for (size_t cursor = 0; (id = map_next(&collector->threads, &cursor));)
		if (!process_find(&collector->session, *id, &pid))
			note(collector, &processes, pid, pid);
	for (size_t cursor = 0; (id = map_next(&processes, &cursor));) {
		read_process(collector, *id);
		note_view(collector, *id);
	}
	map_clear(&processes, free);
}

static void read_facts(struct session *session)
{
	struct facts facts = {};

	facts_gather_setup(session, &everything, &facts);
	facts_free(&facts);
}

static void read_view(struct session *session)
{
	struct routing routing = {};

	read_facts(session);
	routing_read(session->host, &(const struct netdevs){}, &routing);
	routing_free(&routing);
}

/* For `doctor pid`, which looks from inside a process's namespaces. */
static void read_views(struct collector *collector, bool is_first_frame)
{
	struct session *session = &collector->session;
	const u32 *pid;

	for (size_t cursor = 0; (pid = map_next(&collector->views, &cursor));) {
		if (session->host->enter(session->host, *pid))
			continue;
		session_forget(session);
		link_list(session, &everything, &collector->every_field);
		if (is_first_frame)
			read_view(session);
		session->host->enter(session->host, 0);
	}
}

/* Past the samples that a doctor takes, each makes room for the next. */
static void read_usage(struct collector *collector)
{
	struct facts *facts = &collector->facts;

	if (facts->sample_count == MAX_SAMPLES)
		usage_report_free(&facts->samples[--facts->sample_count]);
	facts_take_sample(&collector->session, &everything, facts);
}

/* All else that `conn` needs is read anyway. */
static void read_qp_contexts(struct collector *collector)
{
	if (collector->recorder->snapshot->has_keys)
		conns_look(&collector->conns, &collector->session);
}

static void read_first_frame(struct collector *collector)
{
	struct session *session = &collector->session;

	read_counters(collector);
	system_show(session, &collector->every_field);
	for_each_device(session, &everything, read_device, collector);
	read_usage(collector);
	read_qp_contexts(collector);
	read_processes(collector);
	read_facts(session);
	topology_list(session, &everything, &collector->every_field);
	proc_is_ours(&session->tasks);
	in_host_pid_namespace(session->host);
	has_host_capability(session->host, CAP_NET_ADMIN);
	has_host_capability(session->host, CAP_SYS_PTRACE);
	routes_ask_all(session->host);
	read_views(collector, true);
}

static void read_later_frame(struct collector *collector)
{
	read_counters(collector);
	read_usage(collector);
	read_qp_contexts(collector);
	read_views(collector, false);
}

void collect(struct recorder *recorder, u64 intervals, u32 pid)
{
	struct collector collector = {
		{ read_every_field }, { take_object }, .recorder = recorder, .chosen = pid
	};
	const struct snapshot *snapshot = recorder->snapshot;
	struct host *host = &recorder->host;

	session_open(&collector.session, host);
	note(&collector, &collector.threads, pid, pid);
	read_first_frame(&collector);
	while (intervals == VALUE_UNKNOWN ? facts_want_sample(&collector.facts) : intervals-- > 0) {
		const u64 last = snapshot->frames[snapshot->frame_count - 1].time;

		if (!recorder_has_room(recorder) ||
		    !host->wait_until(host, recorder->start + last + snapshot->interval))
			break;
		read_later_frame(&collector);
	}
	facts_free(&collector.facts);
	conns_free(&collector.conns);
	map_clear(&collector.owners, NULL);
	map_clear(&collector.threads, free);
	map_clear(&collector.views, free);
	map_clear(&collector.mr_counters, free);
	session_close(&collector.session);
}
