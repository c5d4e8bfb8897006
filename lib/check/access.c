// SPDX-License-Identifier: GPL-2.0-only
/* Can a program find the devices and open them? */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "lib/check/checks.h"
#include "sys/file.h"

#define PASS_IT_IN "pass it into the container, as with --device or a device plug-in"

bool check_no_devices(const struct facts *facts, struct diagnosis *out)
{
	if (facts->absent_device) {
		about_device(out, facts->absent_device);
		found(out, SEVERITY_ERROR, "there is no such device");
		advise(out,
		       "see 'rdma dev' for those that exist, and the kernel's log for why it went");
	} else if (!facts->visible_devices && facts->netns_is_shared) {
		found(out, SEVERITY_ERROR, "the kernel has no RDMA device");
		advise(out,
		       "load the NIC's RDMA driver, such as mlx5_ib, or add a software device: rdma link add rxe0 type rxe netdev NETDEV");
	}
	return facts->visible_devices;
}

bool check_hidden_devices(const struct facts *facts, struct diagnosis *out)
{
	if (facts->netns_is_shared || (facts->visible_devices && !facts->hidden_devices))
		return !facts->netns_is_shared;
	found(out, facts->visible_devices ? SEVERITY_NOTE : SEVERITY_ERROR,
	      "the namespace mode is exclusive: this network namespace sees %zu devices, and /dev has nodes for %zu more",
	      facts->visible_devices, facts->hidden_devices);
	figure(out, "visible", facts->visible_devices);
	figure(out, "hidden", facts->hidden_devices);
	advise(out,
	       "if one is needed here, from its namespace: rdma dev set DEV netns NAMESPACE; or share all: rdma system set netns shared");
	return true;
}

static void found_stranded(const char *line, struct diagnosis *out)
{
	char netns[PATH_MAX], *name;

	snprintf(netns, sizeof(netns), "%.*s", (int)strcspn(line, "\n"), line);
	name = strrchr(netns, '/');
	if (!name)
		return;
	*name++ = '\0';
	about_device(out, name);
	found(out, SEVERITY_WARNING, "it is in the network namespace %s, which has no process",
	      netns);
	spare_node(out);
	label(out, "netns", netns);
	fix(out, "nsenter --net=%s rdma dev set %s netns /proc/1/ns/net", QUOTED(netns),
	    QUOTED(name));
	caveat(out, "so it is for a moment while a pod starts");
}

bool check_stranded_devices(const struct facts *facts, struct diagnosis *out)
{
	for (const char *line = facts->stranded; line && *line; line += *line == '\n') {
		found_stranded(line, out);
		line += strcspn(line, "\n");
	}
	return facts->stranded;
}

/* In a container the node alone would not do: its cgroup must allow it too. */
static void restore_node(struct diagnosis *out, const char *name, dev_t number)
{
	if (out->facts->has_own_nodes || !number)
		advise(out, PASS_IT_IN);
	else
		fix(out,
		    "mkdir -p " NODE_FOLDER " && rm -f " NODE_FOLDER
		    "%s && mknod -m 666 " NODE_FOLDER "%s c %u %u",
		    QUOTED(name), QUOTED(name), major(number), minor(number));
}

bool check_device_node(const struct device_facts *device, struct diagnosis *out)
{
	if (device->node_state == NODE_NONE) {
		found(out, SEVERITY_ERROR,
		      "the kernel offers no user verbs for it, so no program can open it");
		advise(out, "load ib_uverbs; if that is loaded, see what the kernel's log says");
	} else if (device->node_state == NODE_MISSING) {
		found(out, SEVERITY_ERROR,
		      NODE_FOLDER "%s is missing or is another device, so no program can open it",
		      device->node.name);
		restore_node(out, device->node.name, device->node.number);
	} else if (device->node_state == NODE_PRESENT && !out->facts->process_count &&
		   !(device->node_mode & (S_IWGRP | S_IWOTH))) {
		found(out, SEVERITY_NOTE, "only the owner of " NODE_FOLDER "%s may open it",
		      device->node.name);
		advise(out, "if users are to have it, install rdma-core's udev rules");
	}
	return true;
}

static bool needs_cm(const struct facts *facts)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (device->is_judged && !device->driver->lacks_cm)
			return true;
	return false;
}

/* NCCL and MPI connect without it, so one that is at work may well do without. */
bool check_cm_node(const struct facts *facts, struct diagnosis *out)
{
	bool is_at_work = false;

	if (!needs_cm(facts))
		return false;
	if (facts->cm_node_state != NODE_NONE && facts->cm_node_state != NODE_MISSING)
		return true;
	array_for_each(device, facts->devices, facts->device_count)
		is_at_work |= device->is_used;
	found(out, is_at_work ? SEVERITY_NOTE : SEVERITY_WARNING,
	      NODE_FOLDER "rdma_cm is missing, so no program can connect by IP address");
	if (facts->cm_node_state == NODE_NONE && !facts->has_own_nodes)
		fix(out, "modprobe rdma_ucm");
	else
		restore_node(out, "rdma_cm", facts->cm_node);
	return true;
}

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
