// SPDX-License-Identifier: GPL-2.0-only
/* Are the devices there, and their nodes? */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "lib/check/checks.h"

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
	caveat(out, "a pod that is just starting has no process yet, and needs it");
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

bool needs_cm(const struct facts *facts)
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
