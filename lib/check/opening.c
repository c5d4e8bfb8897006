// SPDX-License-Identifier: GPL-2.0-only
/* Can a process that was asked about open its devices? */
#include <stdio.h>

#include "base/array.h"
#include "lib/check/checks.h"
#include "sys/file.h"

static bool should_open(const struct process_facts *process, const struct device_facts *device)
{
	return device->is_judged && device->node_state == NODE_PRESENT &&
	       process_should_open(process, device);
}

enum denial {
	DENIAL_NONE,
	DENIAL_MISSING,
	DENIAL_FOLDER,
	DENIAL_MODE,
	DENIAL_CGROUP,
};

static const char *const denials[] = {
	[DENIAL_MISSING] = "it is not in its container",
	[DENIAL_FOLDER] = "the folder's mode or owner shuts its user out",
	[DENIAL_MODE] = "the node's mode or owner shuts its user out",
	[DENIAL_CGROUP] = "its device cgroup forbids that",
};

/* Among the entries of a folder. */
static bool has_entry(const char *entries, const char *lead, const char *name, const char *tail)
{
	char start[DEVICE_NAME_SIZE + sizeof("lib/")];

	snprintf(start, sizeof(start), "%s%s%s", lead, name, tail);
	for (const char *at = entries; at && *at; at += *at == '/') {
		if (starts_with(at, start))
			return true;
		at += strcspn(at, "/");
	}
	return false;
}

/* The first process's nodes are those that the other checks see. */
static enum denial denial_of(const struct facts *facts, const struct process_facts *process,
			     const char *node)
{
	const char *error = file_find_key(process->denied, node) ?: "";

	if (process != facts->processes && process->nodes &&
	    !has_entry(process->nodes, "", node, "/"))
		return DENIAL_MISSING;
	if (starts_with(error, "EACCES"))
		return file_find_key(process->denied, ".") ? DENIAL_FOLDER : DENIAL_MODE;
	return starts_with(error, "EPERM") ? DENIAL_CGROUP : DENIAL_NONE;
}

/* A batch system may grant a job some devices and forbid it the others. */
static bool may_open_another(const struct facts *facts, const struct process_facts *process)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (should_open(process, device) && device_is_active(device) &&
		    !denial_of(facts, process, device->node.name))
			return true;
	return false;
}

static bool is_named(const struct device_facts *device)
{
	array_for_each(port, device->ports, device->port_count)
		if (port->is_named)
			return true;
	return false;
}

/* A path in a container is its owner's, who could make it lead anywhere. */
static void grant(const struct process_facts *process, const char *node, enum denial denial,
		  struct diagnosis *out)
{
	set_apart(out, denials[denial]);
	if (denial == DENIAL_MISSING || denial == DENIAL_CGROUP) {
		advise(out, PASS_IT_IN ", or ask the batch system for it");
	} else if (process->has_other_files) {
		advise(out, "give it the mode 666 in the container, or its user the node's group");
	} else {
		if (denial == DENIAL_FOLDER)
			fix(out, "chmod a+rx " NODE_FOLDER);
		fix(out, "chmod a+rw " NODE_FOLDER "%s", QUOTED(node));
		caveat(out, "for good, install rdma-core's udev rules");
	}
}

static void judge_access(const struct process_facts *process, const struct device_facts *device,
			 bool has_another, struct diagnosis *out)
{
	const enum denial denial = denial_of(out->facts, process, device->node.name);
	const bool is_policy = (denial == DENIAL_MISSING || denial == DENIAL_CGROUP) &&
			       has_another && !is_named(device);

	if (!denial)
		return;
	found(out, is_policy ? SEVERITY_NOTE : SEVERITY_ERROR,
	      "it cannot open " NODE_FOLDER "%s of %s: %s", device->node.name, device->device->name,
	      denials[denial]);
	on_device(out, device->device->name, VALUE_UNKNOWN);
	grant(process, device->node.name, denial, out);
}

bool check_cannot_open(const struct process_facts *process, struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	const enum denial of_cm = denial_of(facts, process, "rdma_cm");
	const bool has_another = may_open_another(facts, process);

	array_for_each(device, facts->devices, facts->device_count)
		if (should_open(process, device))
			judge_access(process, device, has_another, out);
	if (!has_another || !of_cm || facts->cm_node_state != NODE_PRESENT || !needs_cm(facts))
		return true;
	found(out, SEVERITY_WARNING,
	      "it cannot open " NODE_FOLDER "rdma_cm, and so not connect by IP address: %s",
	      denials[of_cm]);
	grant(process, "rdma_cm", of_cm, out);
	return true;
}

/* libibverbs loads those that /etc/libibverbs.d names. Old OFED keeps them beside it. */
static bool lacks_provider(const struct verbs_libraries *libraries, const char *name)
{
	if (libraries->providers && !has_entry(libraries->providers, "lib", name, ""))
		return true;
	return !libraries->is_private && !has_entry(libraries->drivers, "", name, "");
}

static void judge_provider(const struct process_facts *process, const struct device_facts *device,
			   struct diagnosis *out)
{
	const char *name = device_is_sim(device->device) ? "rxe" : device->driver->name;

	if (!name || !lacks_provider(&process->libraries, name))
		return;
	found(out, SEVERITY_ERROR,
	      "its root has no provider library for %s, so libibverbs shows it no %s", name,
	      device->device->name);
	on_device(out, device->device->name, VALUE_UNKNOWN);
	label(out, "provider", name);
	advise(out, "install ibverbs-providers, or the vendor's provider, in its image");
}

/* One that has a device open has found its libraries. */
bool check_provider(const struct process_facts *process, struct diagnosis *out)
{
	const struct facts *facts = out->facts;

	if (!process->libraries.is_known || process->holdings.count)
		return true;
	if (!process->libraries.has_libibverbs) {
		found(out, SEVERITY_WARNING,
		      "its root has no libibverbs in the usual folders; without it, NCCL and MPI fall back to TCP");
		advise(out,
		       "install libibverbs and ibverbs-providers in its image, unless it brings its own");
		return true;
	}
	array_for_each(device, facts->devices, facts->device_count)
		if (should_open(process, device))
			judge_provider(process, device, out);
	return true;
}
