// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts about devices and their nodes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/health/gather.h"
#include "obj/summary.h"
#include "obj/system.h"
#include "sys/file.h"

/* That of a file system's root, in tmpfs. */
#define ROOT_INODE 1

/* -ENOENT also if it is no character device. */
static int stat_node(const struct session *session, const char *name, struct stat *node)
{
	const int err = file_status(session->host, node, NODE_FOLDER "%s", name);

	if (err && !file_is_absent(err))
		return is_unread(err) ? err :
					error_errno(-err, "cannot look at " NODE_FOLDER "%s", name);
	return !err && S_ISCHR(node->st_mode) ? 0 : -ENOENT;
}

static int find_node(struct session *session, struct device_facts *facts)
{
	int err = device_uverbs(session, facts->device, &facts->node);
	const bool has_uverbs = !err;
	struct stat node;

	err = err ?: stat_node(session, facts->node.name, &node);
	if (err && err != -ENOENT)
		return as_refusal(err, "cannot find the node of %s", facts->device->name);
	facts->node_mode = err ? 0 : node.st_mode;
	if (!has_uverbs)
		facts->node_state = NODE_NONE;
	else
		facts->node_state = !err && node.st_rdev == facts->node.number ? NODE_PRESENT :
										 NODE_MISSING;
	return 0;
}

static int count_objects(struct session *session, struct device_facts *facts)
{
	struct device_limits *used = &facts->used, *limits = &facts->limits;
	const struct {
		const struct resource *resource;
		u64 *count, *max;
	} kinds[] = {
		{ &resource_pd, &used->pd, &limits->pd },
		{ &resource_cq, &used->cq, &limits->cq },
		{ &resource_qp, &used->qp, &limits->qp },
		{ &resource_mr, &used->mr, &limits->mr },
		{ &resource_srq, &used->srq, &limits->srq },
	};
	const bool with_driver_qps = facts->driver->has_driver_qps;
	struct tally tally;
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !err; i++) {
		err = resource_tally(session, facts->device, kinds[i].resource, with_driver_qps,
				     &tally);
		*kinds[i].count = tally.count;
		if (tally.max != VALUE_UNKNOWN)
			*kinds[i].max = tally.max;
	}
	return err;
}

static bool may_be_virtual(struct session *session, const struct device *device)
{
	const size_t earlier_gaps = session->host->gap_count;
	const char *function = port_function(session, device, 1) ?: "";

	return !strcmp(function, "vf") || !strcmp(function, "sf") ||
	       session->host->gap_count != earlier_gaps;
}

static int add_device(struct session *session, const struct device *device, void *context)
{
	struct facts *all = context;
	struct device_facts *facts = array_add(all->devices, all->device_count);
	int err;

	if (!facts)
		return -ENOMEM;
	facts->device = device;
	facts->is_roce = device_speaks(device, "roce");
	facts->is_iwarp = device_speaks(device, "iw");
	facts->is_infiniband = device_speaks(device, "ib");
	facts->driver = driver_of(session, device);
	facts->is_virtual = may_be_virtual(session, device);
	err = facts_tolerate(all, find_node(session, facts));
	/* After that, so that what is missing because the device has just gone is no finding. */
	err = err ?: facts_tolerate(all, count_objects(session, facts));
	/* A kernel that tells the limits saves opening the device. */
	if (!err && !facts->limits.pd && facts->node_state == NODE_PRESENT)
		err = facts_tolerate(all, device_read_limits(session, device, &facts->limits));
	if (err == -ENODEV)
		all->device_count--;
	return err;
}

/* The kernel makes a node for every device, whichever namespace it is in; our own root has them. */
static size_t count_hidden(const struct session *session)
{
	char *names = file_text(session->host, SOURCE_FOLDER, "/proc/self/root" NODE_FOLDER);
	size_t nodes = 0;

	for (char *rest = names; rest;)
		nodes += starts_with(strsep(&rest, "/"), "uverbs");
	free(names);
	return nodes - min_u64(nodes, session->device_count);
}

static int find_cm_node(const struct session *session, struct facts *facts)
{
	const size_t earlier_gaps = session->host->gap_count;
	const int err = stat_node(session, "rdma_cm", &(struct stat){});
	unsigned int major, minor;
	char *number;

	if (err != -ENOENT) {
		facts->cm_node_state = err ? NODE_UNKNOWN : NODE_PRESENT;
		return as_refusal(err, "cannot find the connection manager's node");
	}
	number = file_try_text(session->host, SOURCE_FILE, "/sys/class/misc/rdma_cm/dev");
	if (number && sscanf(number, "%u:%u", &major, &minor) == 2)
		facts->cm_node = makedev(major, minor);
	facts->cm_node_state = number || session->host->gap_count != earlier_gaps ? NODE_MISSING :
										    NODE_NONE;
	free(number);
	return 0;
}

static bool lacks_a_node(const struct facts *facts)
{
	array_for_each(device, facts->devices, facts->device_count)
		if (device->node_state == NODE_MISSING)
			return true;
	return facts->cm_node_state == NODE_MISSING;
}

/* The kernel's own /dev always has kmsg, and the nodes are no mount of their own there. */
static bool has_own_nodes(struct host *host)
{
	char *folder = file_try_text(host, SOURCE_STATUS, NODE_FOLDER);
	struct writer log = WRITER_TO_MEMORY;
	const int err = file_try(host, (struct question){ SOURCE_STATUS, .name = "/dev/kmsg" },
				 "/dev/kmsg", &log);
	u64 inode = 0;

	sscanf(folder ?: "", "%*s %*s %llu", &inode);
	free(folder);
	writer_free(&log);
	return err == -ENOENT || inode == ROOT_INODE;
}

/* Without a device, the mode decides what is wrong, so it must be known. */
static int find_hidden_devices(struct session *session, struct facts *facts)
{
	const int err = as_refusal(system_netns_is_shared(session, &facts->netns_is_shared),
				   "cannot read the namespace mode");

	facts->visible_devices = session->device_count;
	if (err)
		return facts->visible_devices ? facts_tolerate(facts, err) : err;
	facts->hidden_devices = facts->netns_is_shared ? 0 : count_hidden(session);
	return 0;
}

int gather_devices(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err = session_load_devices(session) ?: find_hidden_devices(session, facts);

	err = err ?: facts_tolerate(facts, find_cm_node(session, facts));
	if (!err)
		err = facts_tolerate_removal(facts, scope,
					     for_each_device(session, scope, add_device, facts));
	facts->has_own_nodes = !err && facts->device_count && lacks_a_node(facts) &&
			       (facts->has_other_files || has_own_nodes(session->host));
	return err;
}

const struct device_facts *facts_device(const struct facts *facts, const char *name)
{
	for (size_t i = 0; facts && i < facts->device_count; i++)
		if (!strcmp(facts->devices[i].device->name, name))
			return &facts->devices[i];
	return NULL;
}

bool device_is_active(const struct device_facts *device)
{
	array_for_each(port, device->ports, device->port_count)
		if (port_is_active(port))
			return true;
	return false;
}

bool devices_are_alike(const struct device_facts *a, const struct device_facts *b)
{
	return *a->model && !strcmp(a->model, b->model) && a->is_infiniband == b->is_infiniband;
}
