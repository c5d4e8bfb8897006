// SPDX-License-Identifier: GPL-2.0-only
/* The table of checks, and running it. */
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/check/checks.h"

#define NO_DEVICE "there is no device"
#define NO_PORT "there is no port"
#define NO_ROCE "no RoCE port is active"
#define NO_PCI "no active device is on PCIe, or this is a virtual machine"
#define NO_GPU "there is no GPU beside a NIC, or this is a virtual machine"
#define NO_PROCESS "it needs a pid or a job"
#define NO_HOLDER "it needs two looks at one who holds objects"

#define ON_PORTS (TOPIC_PORTS | TOPIC_ADDRESSES)
#define OVER_TIME (TOPIC_OBJECTS | TOPIC_TIME)

static host_check check_unchecked;

/* Each has one function, whose kind says what it is run for. */
static const struct check {
	const char *name;
	unsigned int needs;
	const char *if_idle; /* why it has nothing to judge */
	host_check *host;
	device_check *device;
	port_check *port;
	process_check *process;
	owner_check *owner;
	/* clang-format off */
} checks[] = {
	{ "no_devices", TOPIC_DEVICES, "the namespace mode is exclusive", .host = check_no_devices },
	{ "hidden_devices", TOPIC_DEVICES, "the namespace mode is shared", .host = check_hidden_devices },
	{ "stranded_device", TOPIC_NAMESPACES, "it is for a whole host with hidden devices and named namespaces",
	  .host = check_stranded_devices },
	{ "device_node", TOPIC_DEVICES, NO_DEVICE, .device = check_device_node },
	{ "cm_node", TOPIC_DEVICES, "no device uses rdma_cm", .host = check_cm_node },
	{ "cannot_open", TOPIC_ACCESS, NO_PROCESS, .process = check_cannot_open },
	{ "no_provider", TOPIC_ACCESS | TOPIC_PROCESS, NO_PROCESS, .process = check_provider },
	{ "link_down", ON_PORTS | TOPIC_OBJECTS, NO_PORT, .port = check_link },
	{ "no_active_port", TOPIC_PORTS, NO_PORT, .host = check_any_port },
	{ "no_subnet_manager", TOPIC_PORTS, "there is no InfiniBand port", .port = check_subnet_manager },
	{ "pkey", TOPIC_PORTS | TOPIC_FABRIC, "no InfiniBand port is active", .port = check_pkeys },
	{ "gsi_qp", TOPIC_PORTS | TOPIC_OBJECTS, "no active port lists a QP 1", .port = check_gsi_qp },
	{ "flaps", TOPIC_COUNTERS | ON_PORTS | TOPIC_FABRIC, "no port counts them", .port = check_flaps },
	{ "mtu", ON_PORTS | TOPIC_OBJECTS, "no RoCE port has a netdev here", .port = check_mtu },
	{ "no_routable_gid", ON_PORTS, NO_ROCE, .port = check_routable_gid },
	{ "no_address", ON_PORTS, "no iWARP port is active", .port = check_address },
	{ "gid_without_address", ON_PORTS, NO_ROCE, .port = check_gid_addresses },
	{ "same_subnet", ON_PORTS | TOPIC_ROUTES, "there is no address", .host = check_same_subnet },
	{ "pfc", TOPIC_PORTS | TOPIC_FABRIC | TOPIC_PROCESS,
	  "no port has PFC and a known traffic class; a pid or a job may tell one", .port = check_pfc },
	{ "ecn", TOPIC_PORTS | TOPIC_FABRIC | TOPIC_PROCESS, "no port tells its settings of ECN",
	  .port = check_ecn },
	{ "rails", ON_PORTS | TOPIC_PCI | TOPIC_PCI_CONFIG | TOPIC_FABRIC,
	  "no two active ports are of one model", .host = check_rails },
	{ "baseline", TOPIC_BASELINE | ON_PORTS | TOPIC_PCI | TOPIC_PCI_CONFIG | TOPIC_FABRIC,
	  "it needs a snapshot to compare with", .host = check_baseline },
	{ "pcie_link", TOPIC_PCI, "no active device tells its PCIe link", .device = check_pcie_links },
	{ "pcie_errors", TOPIC_PCI, "nothing on the way to an active device counts them",
	  .device = check_pcie_errors },
	{ "read_request", TOPIC_PCI | TOPIC_PCI_CONFIG, NO_PCI, .device = check_read_request },
	{ "acs", TOPIC_PCI | TOPIC_PCI_CONFIG, NO_GPU, .device = check_acs },
	{ "iommu", TOPIC_PCI, NO_GPU, .device = check_iommu },
	{ "gpu_memory", TOPIC_PCI, "NVIDIA's driver runs no GPU here", .host = check_gpu_memory },
	{ "numa", TOPIC_PCI | TOPIC_PROCESS | TOPIC_OBJECTS,
	  "it needs a pid or a job that uses a device with a NUMA node", .process = check_numa },
	{ "variables", TOPIC_ACCESS | TOPIC_PROCESS | ON_PORTS, NO_PROCESS, .process = check_variables },
	{ "idle_context", TOPIC_OBJECTS, NO_PROCESS, .process = check_idle_contexts },
	{ "memlock", TOPIC_LIMITS | TOPIC_OBJECTS | TOPIC_PROCESS, "no process holds objects",
	  .host = check_memlock },
	{ "process_limit", TOPIC_PROCESS, NO_PROCESS, .process = check_process_limits },
	{ "cgroup_limit", TOPIC_LIMITS | TOPIC_OBJECTS, NO_DEVICE, .host = check_cgroup_limits },
	{ "device_limit", TOPIC_DEVICES, "no device could be opened", .device = check_device_limits },
	{ "qps_in_error", OVER_TIME, NO_HOLDER, .owner = check_qps_in_error },
	{ "stalled_qp", OVER_TIME, NO_PROCESS, .host = check_stalled_qps },
	{ "failed_qp", TOPIC_OBJECTS, NO_PROCESS, .host = check_failed_qps },
	{ "stale_path", TOPIC_ACCESS | TOPIC_PATHS | TOPIC_OBJECTS | ON_PORTS,
	  "it needs a pid or a job with connections over RoCE", .host = check_paths },
	{ "growing", OVER_TIME, NO_HOLDER, .owner = check_growth },
	{ "orphans", OVER_TIME, NO_HOLDER, .owner = check_orphans },
	{ "error_counter", TOPIC_COUNTERS | TOPIC_TIME, "no port has counters", .port = check_error_counters },
	{ "past_errors", TOPIC_COUNTERS, "no port has counters, or 'since' judges them", .port = check_past_errors },
	{ "nvme", TOPIC_STORAGE, "it is for a whole host with NVMe over RDMA", .host = check_controllers },
	{ "auto_mode", TOPIC_COUNTERS, NO_PORT, .port = check_auto_mode },
	{ "unchecked", .host = check_unchecked },
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(checks) <= 64, "struct diagnosis has a bit for each");

const char *check_name(size_t index)
{
	return index < ARRAY_SIZE(checks) ? checks[index].name : NULL;
}

static bool check_unchecked(const struct facts *facts, struct diagnosis *out)
{
	unsigned int needed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		needed |= out->skipped & BIT(i) ? 0 : checks[i].needs;
	array_for_each(unchecked, facts->unchecked, facts->unchecked_count) {
		char topics[sizeof("ffffffff")];

		if (!(unchecked->topics & needed))
			continue;
		/* A node must not pass for healthy with a port that does not answer. */
		found(out,
		      out->is_for_node && unchecked->topics & TOPIC_PORTS ? SEVERITY_WARNING :
									    SEVERITY_NOTE,
		      "not everything was checked: %s", unchecked->reason);
		snprintf(topics, sizeof(topics), "%x", unchecked->topics);
		set_apart(out, topics);
		advise(out,
		       "where a permission or a namespace is the reason, run it as root on the host; 'rdma --debug doctor' shows the kernel's answers");
	}
	return true;
}

static bool run_for_devices(const struct check *check, const struct facts *facts,
			    struct diagnosis *out)
{
	bool has_judged = false;

	array_for_each(device, facts->devices, facts->device_count) {
		if (!device->is_judged)
			continue;
		about_device(out, device->device->name);
		has_judged |= check->device && check->device(device, out);
		for (size_t i = 0; check->port && i < device->port_count; i++) {
			about_port(out, &device->ports[i]);
			has_judged |= !device->ports[i].now->is_representor &&
				      check->port(&device->ports[i], out);
		}
	}
	return has_judged;
}

static bool run_for_processes(const struct check *check, const struct facts *facts,
			      struct diagnosis *out)
{
	bool has_judged = false;

	array_for_each(process, facts->processes, facts->process_count) {
		about_process(out, process->pid, process->name, &process->job);
		has_judged |= check->process(process, out);
	}
	return has_judged;
}

static bool run_for_owners(const struct check *check, const struct facts *facts,
			   struct diagnosis *out)
{
	const struct usage_report *sample = last_sample(facts);
	bool has_judged = false;

	for (size_t i = 0; !facts->lacks_samples && i < sample->count; i++) {
		const struct usage *row = sample->rows[i];

		if (row->kind == USAGE_PROCESS)
			about_process(out, row->pid, row->name, &row->job);
		else
			about(out, "[%s]", row->name);
		has_judged |= facts_cover(facts, row->pid) && check->owner(row, out);
	}
	return has_judged;
}

static bool run(const struct check *check, const struct facts *facts, struct diagnosis *out)
{
	out->check = check->name;
	about(out, "host");
	if (check->host)
		return check->host(facts, out);
	if (check->process)
		return run_for_processes(check, facts, out);
	return check->owner ? run_for_owners(check, facts, out) :
			      run_for_devices(check, facts, out);
}

static struct verdict judge(const struct check *check, const struct facts *facts,
			    struct diagnosis *out)
{
	const size_t earlier = out->count;
	bool has_judged;

	if (out->skipped & BIT(check - checks) && !facts->absent_device)
		return (struct verdict){ check->name, RESULT_NOT_CHECKED, "it was skipped" };
	if (facts->absent_device && check->host != check_no_devices)
		return (struct verdict){ check->name, RESULT_NOT_CHECKED, "the device is missing" };
	has_judged = run(check, facts, out);
	map_clear(&out->seen, NULL);
	if (out->count > earlier)
		return (struct verdict){ check->name, RESULT_FOUND };
	array_for_each(unchecked, facts->unchecked, facts->unchecked_count)
		if (unchecked->topics & check->needs)
			return (struct verdict){ check->name, RESULT_NOT_CHECKED,
						 unchecked->reason };
	return has_judged ? (struct verdict){ check->name, RESULT_PASSED } :
			    (struct verdict){ check->name, RESULT_NOT_CHECKED, check->if_idle };
}

int diagnose(const struct facts *facts, struct diagnosis *diagnosis)
{
	diagnosis->facts = facts;
	array_for_each(check, &checks[0], ARRAY_SIZE(checks)) {
		struct verdict *verdict = array_add(diagnosis->verdicts, diagnosis->verdict_count);

		if (!verdict)
			return -ENOMEM;
		*verdict = judge(check, facts, diagnosis);
	}
	return diagnosis->is_incomplete ? error_no_memory() : 0;
}
