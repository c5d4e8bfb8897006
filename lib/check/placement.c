// SPDX-License-Identifier: GPL-2.0-only
/* Has a process been given the right devices, and CPUs near them? */
#include <stdio.h>

#include "base/array.h"
#include "lib/check/checks.h"

#define SEE_DEVICES "set it to ports that 'rdma link' shows as ACTIVE"

struct fit {
	const struct port_facts *exact;
	const struct port_facts *by_prefix; /* an active one that no entry names */
	bool is_any;
};

static struct fit find_fit(const struct facts *facts, const struct choice *choice,
			   const struct choice_entry *entry)
{
	struct fit fit = {};

	array_for_each(port, facts->ports, facts->port_count) {
		if (!choice_entry_fits(choice, entry, port->now))
			continue;
		fit.is_any = true;
		if (!strcmp(port->now->device, entry->name))
			fit.exact = port;
		else if (port_is_active(port) && !choice_spells_out(choice, port->now))
			fit.by_prefix = port;
	}
	return fit;
}

static void found_absent(const char *variable, const struct choice *choice,
			 const struct choice_entry *entry, struct diagnosis *out)
{
	char port[sizeof(":4294967295")] = "";

	if (entry->port != PORT_ANY)
		snprintf(port, sizeof(port), ":%u", entry->port);
	found(out, choice_allows_any(choice, out->facts) ? SEVERITY_WARNING : SEVERITY_ERROR,
	      "%s names %s%s, which does not exist for it", variable, entry->name, port);
	label(out, "variable", variable);
	on_device(out, entry->name, entry->port ?: VALUE_UNKNOWN);
	advise(out, SEE_DEVICES);
}

/* UCX also takes netdevs, for TCP. */
static void judge_entry(enum library library, const struct choice *choice,
			const struct choice_entry *entry, struct diagnosis *out)
{
	const char *variable = library_variables[library].devices;
	const struct fit fit = find_fit(out->facts, choice, entry);

	if (fit.exact && fit.by_prefix) {
		found(out, SEVERITY_NOTE, "%s has %s, which as a prefix also stands for %s",
		      variable, entry->name, fit.by_prefix->now->device);
		label(out, "variable", variable);
		advise(out, "unless that is meant, begin the list with '%s='",
		       choice->excludes ? "^" : "");
	} else if (fit.exact && library == LIBRARY_UCX && entry->port == PORT_ANY) {
		found(out, SEVERITY_NOTE,
		      "%s has %s without a port, which not every UCX understands", variable,
		      entry->name);
		label(out, "variable", variable);
		advise(out, "write %s:%u", entry->name, fit.exact->now->number);
	} else if (!fit.is_any && !choice->excludes &&
		   !(library == LIBRARY_UCX &&
		     netdev_by_name(&out->facts->gid_tables.netdevs, entry->name)->index)) {
		found_absent(variable, choice, entry, out);
	}
}

static void judge_list(enum library library, const struct choice *choice, struct diagnosis *out)
{
	const char *variable = library_variables[library].devices;

	array_for_each(entry, choice->entries, choice->count)
		judge_entry(library, choice, entry, out);
	if (!choice->excludes || !out->facts->port_count || choice_allows_any(choice, out->facts))
		return;
	found(out, SEVERITY_WARNING, "%s rules out every port", variable);
	label(out, "variable", variable);
	advise(out, "unless it is to use TCP, " SEE_DEVICES);
}

static const char *why_unfit(const struct gid *gid, const struct gid *better)
{
	if (!gid)
		return "has no such GID in its network namespace";
	if (better && gid->type == GID_ROCE_V1)
		return "has RoCE v1 there, which no router passes";
	return better && address_is_link_local(&gid->raw) ?
		       "has a link-local address there, which no router passes" :
		       NULL;
}

/* InfiniBand goes by LID, whatever the index. */
static bool needs_gid(const struct choice *choice, const struct port_facts *port)
{
	return port->device->is_judged && port->device->is_roce && port->has_gid_table &&
	       !port->has_no_gid_slot && port_is_active(port) && choice_allows(choice, port->now);
}

static bool fits_all(const struct facts *facts, const struct choice *choice, u32 index)
{
	array_for_each(port, facts->ports, facts->port_count)
		if (needs_gid(choice, port) && routable_gid(port) &&
		    why_unfit(port_gid(port, index), routable_gid(port)))
			return false;
	return true;
}

static void judge_gid_index(const char *variable, const struct choice *choice,
			    const struct port_facts *port, struct diagnosis *out)
{
	const struct gid *gid = port_gid(port, choice->gid_index), *better = routable_gid(port);
	const char *fault = why_unfit(gid, better);

	if (!fault)
		return;
	found(out, gid ? SEVERITY_WARNING : SEVERITY_ERROR, "%s is %llu, but %s/%u %s", variable,
	      choice->gid_index, port->now->device, port->now->number, fault);
	set_apart(out, fault);
	on_device(out, port->now->device, port->now->number);
	label(out, "variable", variable);
	figure(out, "gid_index", choice->gid_index);
	if (!better)
		advise(out, "give the port an address, or keep the job off it");
	else if (fits_all(out->facts, choice, better->index))
		advise(out, "start it with %s=%u, which is %s", variable, better->index,
		       better->address);
	else
		advise(out,
		       "the ports' tables differ, as 'rdma gid' shows; start it without %s, so that it chooses for each",
		       variable);
}

/* With one device asked about, the others are not among the facts. */
bool check_variables(const struct process_facts *process, struct diagnosis *out)
{
	const struct facts *facts = out->facts;

	if (process->choices[LIBRARY_NCCL].is_off) {
		found(out, SEVERITY_NOTE, "NCCL_IB_DISABLE is 1, so NCCL does not use RDMA");
		label(out, "variable", "NCCL_IB_DISABLE");
		advise(out, "unless it is to use TCP, start it without that");
	}
	for (enum library library = 0; !process->is_elsewhere && library < LIBRARIES; library++) {
		const struct choice *choice = &process->choices[library];

		if (!facts->device && facts_know(facts, TOPIC_PORTS | TOPIC_ADDRESSES))
			judge_list(library, choice, out);
		array_for_each(port, facts->ports, facts->port_count)
			if (choice->gid_index != VALUE_UNKNOWN && needs_gid(choice, port))
				judge_gid_index(library_variables[library].gid_index, choice, port,
						out);
	}
	return true;
}

static bool uses(const struct process_facts *process, const struct device_facts *device)
{
	const struct holding *holding = map_get(&process->holdings, device->device->index);

	return holding && holding->is_used;
}

static bool is_placed(const struct device_facts *device)
{
	return device->local_cpus.count && device->seat.card->numa_node != VALUE_UNKNOWN;
}

static bool is_near(const struct process_facts *process, const struct device_facts *device)
{
	array_for_each(ours, process->cpus.list, process->cpus.count)
		array_for_each(local, device->local_cpus.list, device->local_cpus.count)
			if (ours->first <= local->last && local->first <= ours->last)
				return true;
	return false;
}

static const struct device_facts *find_nearer(const struct facts *facts,
					      const struct process_facts *process,
					      const struct device_facts *far)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (devices_are_alike(device, far) && device_is_active(device) &&
		    is_near(process, device) && device->node_state == NODE_PRESENT)
			return device;
	return NULL;
}

/* With one NIC for two sockets, half of the ranks must be far from it. */
bool check_numa(const struct process_facts *process, struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	const struct device_facts *far = NULL, *nearer;

	array_for_each(device, facts->devices, facts->device_count) {
		if (!uses(process, device))
			continue;
		if (!is_placed(device) || !process->cpus.count || is_near(process, device))
			return is_placed(device) && process->cpus.count;
		far = far ?: device;
	}
	if (!far || facts->device)
		return false;
	nearer = find_nearer(facts, process, far);
	found(out, nearer ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "it uses %s, on NUMA node %llu, but may run on none of that node's CPUs",
	      far->device->name, far->seat.card->numa_node);
	on_device(out, far->device->name, VALUE_UNKNOWN);
	figure(out, "numa_node", far->seat.card->numa_node);
	advise(out,
	       "have its launcher bind it to that node%s%s; 'rdma topo' shows what is near what",
	       nearer ? ", or let it use " : "", nearer ? nearer->device->name : "");
	return true;
}

bool check_idle_contexts(const struct process_facts *process, struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	const struct device_facts *first = NULL;
	size_t used = 0, idle = 0;

	array_for_each(device, facts->devices, facts->device_count) {
		const bool is_idle = map_get(&process->holdings, device->device->index) &&
				     !uses(process, device);

		used += uses(process, device);
		idle += is_idle;
		first = first ?: is_idle ? device : NULL;
	}
	if (!used || !first || !facts_know(facts, TOPIC_OBJECTS))
		return true;
	found(out, SEVERITY_NOTE,
	      "it uses %zu devices, and has %zu more open without a QP or an MR there, such as %s",
	      used, idle, first->device->name);
	on_device(out, first->device->name, VALUE_UNKNOWN);
	figure(out, "idle_devices", idle);
	advise(out,
	       "each context takes from its device and keeps a VF from being moved; NCCL_IB_HCA and UCX_NET_DEVICES narrow the choice");
	return true;
}
