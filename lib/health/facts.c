// SPDX-License-Identifier: GPL-2.0-only
/* The order in which facts are gathered, and what could not be. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/health/gather.h"
#include "obj/kept.h"
#include "sys/file.h"

struct step {
	gather_fn *gather;
	unsigned int topic;
};

int facts_note(struct facts *facts, const char *format, ...)
{
	struct unchecked *slot = NULL;
	char reason[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	for (size_t i = 0; i < facts->unchecked_count && !slot; i++)
		if (facts->unchecked[i].reason && !strcmp(facts->unchecked[i].reason, reason))
			slot = &facts->unchecked[i];
	slot = slot ?: array_add(facts->unchecked, facts->unchecked_count);
	if (!slot)
		return -ENOMEM;
	slot->topics |= facts->topic;
	slot->reason = slot->reason ?: strdup(reason);
	return slot->reason ? 0 : error_no_memory();
}

bool facts_know(const struct facts *facts, unsigned int topics)
{
	array_for_each(unchecked, facts->unchecked, facts->unchecked_count)
		if (unchecked->topics & topics)
			return false;
	return true;
}

int facts_tolerate(struct facts *facts, int err)
{
	return is_refusal(err) ? facts_note(facts, "%s", error_reason()) : err;
}

int facts_tolerate_removal(struct facts *facts, const struct scope *scope, int err)
{
	return err == -ENODEV && !scope->device ? facts_note(facts, "%s", error_reason()) :
						  facts_tolerate(facts, err);
}

static int take_steps(const struct step *step, struct session *session, const struct scope *scope,
		      struct facts *facts)
{
	int err = 0;

	for (; step->gather && !err; step++) {
		facts->topic = step->topic;
		err = facts_tolerate_removal(facts, scope, step->gather(session, scope, facts));
		err = err ?: facts_tolerate(facts, host_take_gap(session->host));
	}
	return err;
}

int facts_gather_setup(struct session *session, const struct scope *scope, struct facts *facts)
{
	static const struct step steps[] = {
		{ gather_devices, TOPIC_DEVICES },
		{ gather_ports, TOPIC_COUNTERS },
		{ gather_addresses, TOPIC_ADDRESSES },
		{ gather_qps, TOPIC_OBJECTS },
		{ gather_pci, TOPIC_PCI },
		{ gather_pci_config, TOPIC_PCI_CONFIG },
		{ gather_fabric, TOPIC_FABRIC },
		{ gather_routes, TOPIC_ROUTES },
		{ gather_daemons, TOPIC_LIMITS },
		{ gather_controllers, TOPIC_STORAGE },
		{ gather_stranded, TOPIC_NAMESPACES },
		{},
	};

	facts->device = scope->device;
	return take_steps(steps, session, scope, facts);
}

/* What another snapshot lacks cannot be compared. */
static int note_gaps_of(const struct facts *other, const char *name, struct facts *facts)
{
	const unsigned int compared = TOPIC_PORTS | (other == facts->since ? TOPIC_COUNTERS : 0) |
				      TOPIC_ADDRESSES | TOPIC_PCI | TOPIC_PCI_CONFIG | TOPIC_FABRIC;
	int err = 0;

	for (size_t i = 0; other && i < other->unchecked_count && !err; i++)
		if (other->unchecked[i].topics & compared)
			err = facts_note(facts, "in %s: %s", name, other->unchecked[i].reason);
	return err;
}

/* On one host, a device of the same name and another index has counted anew. */
static int link_snapshots(struct session *session, const struct scope *scope, struct facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++) {
		struct port_facts *port = &facts->ports[i];
		const struct port *now = port->now;

		port->baseline = facts_port(facts->baseline ?: facts->since, now->device,
					    now->number);
		port->since = facts_port(facts->since, now->device, now->number);
		if (port->since && port->since->now->device_index != now->device_index)
			port->since = NULL;
	}
	return note_gaps_of(facts->baseline, "the baseline", facts) ?:
		       note_gaps_of(facts->since, "the earlier snapshot", facts);
}

/* Its files under /proc, through which we saw its /dev and /sys, go with it. */
static int check_process_lives(struct session *session, const struct facts *facts)
{
	const u32 pid = facts->process_count ? facts->processes->pid : 0;

	if (pid && file_status(session->host, &(struct stat){}, "/proc/%u/root", pid) == -ENOENT)
		return error_set(ESRCH, "process %u has ended", pid);
	return 0;
}

int facts_gather(struct session *session, const struct scope *scope, struct facts *facts)
{
	static const struct step first[] = { { gather_samples, TOPIC_OBJECTS }, {} }, last[] = {
		{ gather_cgroups, TOPIC_LIMITS },
		{ gather_processes, TOPIC_PROCESS },
		{ gather_holdings, TOPIC_OBJECTS },
		{ choose_judged, TOPIC_OBJECTS },
		{ gather_conns, TOPIC_OBJECTS },
		{ gather_paths, TOPIC_PATHS },
		{ gather_access, TOPIC_ACCESS },
		{ link_snapshots, TOPIC_BASELINE },
		{},
	};
	int err = take_steps(first, session, scope, facts);

	err = err ?: facts_gather_setup(session, scope, facts);
	err = err ?: take_steps(last, session, scope, facts);
	kept_forget(session);
	return check_process_lives(session, facts) ?: err;
}

static void free_processes(struct process_facts *processes, size_t count)
{
	while (count)
		process_free(&processes[--count]);
	free(processes);
}

void facts_free(struct facts *facts)
{
	conns_free(&facts->conns);
	while (facts->sample_count)
		usage_report_free(&facts->samples[--facts->sample_count]);
	while (facts->unchecked_count)
		free(facts->unchecked[--facts->unchecked_count].reason);
	while (facts->device_count)
		free(facts->devices[--facts->device_count].local_cpus.list);
	free_processes(facts->processes, facts->process_count);
	free_processes(facts->daemons, facts->daemon_count);
	map_clear(&facts->by_pid, free);
	ports_free(&facts->first_ports);
	ports_free(&facts->last_ports);
	gids_free(&facts->gid_tables);
	pci_tree_free(&facts->pci);
	routing_free(&facts->routing);
	free(facts->unchecked);
	free(facts->devices);
	free(facts->ports);
	free(facts->addresses);
	free(facts->cgroups);
	free(facts->controllers);
	free(facts->stranded);
}
