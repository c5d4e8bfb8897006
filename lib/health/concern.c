// SPDX-License-Identifier: GPL-2.0-only
/* Which devices and errors concern the processes that were asked about. */
#include "base/array.h"
#include "lib/health/gather.h"
#include "sys/capability.h"

int gather_processes(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err = 0;

	for (size_t i = 0; i < facts->process_count && !err; i++)
		err = process_read(session, &facts->processes[i]);
	return err;
}

/* What the kernel would not list, it may have. */
static int take_holding(struct facts *facts, struct device_facts *device, const struct usage *row)
{
	const size_t *place = map_get(&facts->by_pid, row->pid);
	struct holding *holding;

	if (!place || row->kind != USAGE_PROCESS)
		return 0;
	holding = map_get_or_add(&facts->processes[*place].holdings, device->device->index,
				 sizeof(*holding));
	if (!holding)
		return -ENOMEM;
	holding->is_used = row->objects[USAGE_QP] || row->objects[USAGE_MR];
	device->is_used |= holding->is_used;
	return 0;
}

int gather_holdings(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err = 0;

	for (size_t i = 0; facts->process_count && i < facts->device_count && !err; i++) {
		const struct usage_query query = { BY_PROCESS,
						   { facts->devices[i].device },
						   facts_only_pid(facts),
						   .omits_traffic = true,
						   .reuse = facts->reuse };
		struct usage_report report;

		err = facts_tolerate_removal(facts, scope, usage_collect(session, &query, &report));
		for (size_t j = 0; j < report.count && !err; j++)
			err = take_holding(facts, &facts->devices[i], report.rows[j]);
		usage_report_free(&report);
	}
	return err;
}

bool choice_allows_any(const struct choice *choice, const struct facts *facts)
{
	array_for_each(port, facts->ports, facts->port_count)
		if (choice_allows(choice, port->now))
			return true;
	return false;
}

/* UCX's list is often there only for MPI's start-up, beside NCCL, which does not read it. */
static bool allows(const struct facts *facts, const struct process_facts *process,
		   const struct port *port)
{
	const struct choice *nccl = &process->choices[LIBRARY_NCCL],
			    *ucx = &process->choices[LIBRARY_UCX];

	if (ucx->count && choice_allows(ucx, port))
		return true;
	if (nccl->is_off)
		return false;
	if (nccl->count || nccl->gid_index != VALUE_UNKNOWN || nccl->traffic_class != VALUE_UNKNOWN)
		return choice_allows(nccl, port);
	return !ucx->count || !choice_allows_any(ucx, facts);
}

/* Returns whether the variables leave it to them. */
static bool apply_variables(const struct facts *facts, struct port_facts *port)
{
	bool is_allowed = !facts->process_count;

	array_for_each(process, facts->processes, facts->process_count) {
		is_allowed |= allows(facts, process, port->now);
		for (enum library i = 0; i < LIBRARIES; i++)
			port->is_named |= choice_names(&process->choices[i], port->now);
	}
	return is_allowed;
}

/* A job passes over a rail that is down, and runs slowly on the others. */
static bool is_expected(const struct facts *facts, const struct device_facts *device)
{
	bool uses_any = false, uses_its_like = false;

	array_for_each(other, facts->devices, facts->device_count) {
		uses_any |= other->is_used;
		uses_its_like |= other->is_used && devices_are_alike(device, other);
	}
	return !uses_any || (uses_its_like && !device_is_active(device));
}

/* A container is given the nodes of those that it is meant to have. */
static bool is_given_some_nodes(const struct facts *facts)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (device->node_state == NODE_PRESENT)
			return facts->has_own_nodes;
	return false;
}

int choose_judged(struct session *session, const struct scope *scope, struct facts *facts)
{
	const bool is_given_some = is_given_some_nodes(facts);
	struct port_facts *port = facts->ports;

	for (size_t i = 0; i < facts->device_count; i++) {
		struct device_facts *device = &facts->devices[i];
		const bool is_offered = !is_given_some || device->node_state != NODE_MISSING;
		bool is_allowed = !device->port_count, is_named = false;

		for (size_t j = 0; j < device->port_count; j++, port++) {
			is_allowed |= apply_variables(facts, port);
			is_named |= port->is_named;
		}
		device->is_judged = !device_is_smi(device->device) &&
				    (facts->device || device->is_used || is_named ||
				     (is_offered && is_allowed &&
				      (!facts->process_count || is_expected(facts, device))));
	}
	return 0;
}

const struct port_facts *facts_port_of_conn(const struct facts *facts, const struct conn *conn)
{
	if (!facts_process(facts, conn->owner->pid))
		return NULL;
	return facts_port(facts, conn->port->device->name, conn->port->number ?: 1);
}

bool conn_is_ours_on(const struct facts *facts, const struct conn *conn,
		     const struct port_facts *port)
{
	return conn->port->device->index == port->now->device_index &&
	       (conn->port->number ?: 1) == port->now->number &&
	       facts_process(facts, conn->owner->pid);
}

static bool is_in_trouble(const struct conn *conn)
{
	return conn && (conn->status == CONN_STALLED ||
			(conn->status == CONN_FAILED && !conn_was_closed(conn)));
}

/* The far ends of their own connections are no strangers. */
static enum blame find_blame(const struct facts *facts, const struct port_facts *port)
{
	u64 sound = 0, far_ends = 0;

	if (!port->own_qps)
		return port->device->is_used && port->device->driver->has_unlisted_qps ?
			       BLAME_UNSURE :
			       BLAME_OTHERS;
	for (size_t i = 0; i < facts->conns.count; i++) {
		const struct conn *conn = facts->conns.list[i], *far = conn->far;

		if (!conn_is_ours_on(facts, conn, port))
			continue;
		if (is_in_trouble(conn) || is_in_trouble(far))
			return BLAME_OURS;
		sound += conn->status == CONN_MOVING || conn->status == CONN_IDLE;
		far_ends += far && far->port == conn->port &&
			    !facts_process(facts, far->owner->pid);
	}
	if (port->other_qps <= far_ends)
		return BLAME_OURS;
	return sound >= port->own_qps ? BLAME_OTHERS : BLAME_UNSURE;
}

int gather_conns(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err;

	if (!facts->process_count)
		return 0;
	err = conns_end_host(&facts->conns, session) ?: conns_join(&facts->conns);
	for (size_t i = 0; i < facts->port_count && !err; i++)
		facts->ports[i].blame = find_blame(facts, &facts->ports[i]);
	return err;
}

int gather_paths(struct session *session, const struct scope *scope, struct facts *facts)
{
	bool has_any = false;
	int err = 0;

	for (size_t i = 0; i < facts->conns.count && !err; i++) {
		const struct conn *conn = facts->conns.list[i];
		const struct port_facts *port = facts_port_of_conn(facts, conn);

		if (!port || !port->device->is_roce || !conn_is_live(conn))
			continue;
		has_any |= address_is_known(&conn->peer.address);
		if (!address_is_known(&conn->peer.address))
			err = facts_note(
				facts,
				"%s does not tell the paths of QPs; 'rdma conn query' asks their owners",
				port->now->device);
	}
	return err ?: has_any ? facts_need_routing(session, facts) : 0;
}

static bool has_opened_all(const struct facts *facts, const struct process_facts *process)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (device->is_judged && device->node_state == NODE_PRESENT &&
		    process_should_open(process, device))
			return false;
	return true;
}

/* One that has any open has what it wants, unless its variables say otherwise. */
bool process_should_open(const struct process_facts *process, const struct device_facts *device)
{
	if (map_get(&process->holdings, device->device->index))
		return false;
	array_for_each(port, device->ports, device->port_count)
		array_for_each(choice, &process->choices[0], LIBRARIES)
			if (choice_names(choice, port->now))
				return true;
	return !process->holdings.count;
}

static int note_if_elsewhere(struct host *host, struct facts *facts, struct process_facts *process)
{
	const u32 pid = process->pid;

	process->is_elsewhere = namespaces_differ(host, facts->processes->pid, pid, "net");
	if (!process->is_elsewhere)
		return 0;
	return facts_note(
		facts,
		"process %u of the job has another network namespace; ask about it by its pid",
		pid);
}

int gather_access(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err = 0;

	if (facts->job && session->host->interval)
		err = facts_note(facts,
				 "a snapshot has only those of a job's processes that use RDMA");
	for (size_t i = 0; i < facts->process_count && !err; i++) {
		if (!has_opened_all(facts, &facts->processes[i]))
			process_probe(session->host, &facts->processes[i]);
		err = note_if_elsewhere(session->host, facts, &facts->processes[i]);
	}
	return err;
}
