// SPDX-License-Identifier: GPL-2.0-only
/*
 * The source GID of a path, where the program could not look it up: from sysfs, a
 * moment later. A QP that was given the entry holds on to it; after a failure it may have gone.
 */
#include "obj/device.h"
#include "port/gid.h"
#include "rdma/trace/qp.h"
#include "sys/file.h"

/* The number of entries before @missing, which lies beyond the end. */
static u32 count_entries(const struct session *session, struct gid missing)
{
	while (missing.index--)
		if (gid_read(session, &missing) != -ENOENT)
			break;
	return missing.index + 1;
}

/* Our namespace may have another netdev of that name. */
static bool is_on_our_netdev(struct host *host, const struct gid *gid)
{
	struct netdevs netdevs;
	const bool is_ours = !netdevs_read(host, &netdevs) &&
			     netdev_has_address(&netdevs, gid->netdev, &gid->raw);

	netdevs_free(&netdevs);
	return is_ours;
}

static void take_gid(struct host *host, struct qp_attributes *qp, const struct gid *gid)
{
	const u64 mtu = netdev_mtu(host, gid->netdev);
	struct qp_path *path = &qp->path;

	path->has_sgid = true;
	path->gid_type = gid->type;
	memcpy(path->sgid, &gid->raw, sizeof(path->sgid));
	memcpy(path->netdev, gid->netdev, sizeof(path->netdev));
	/* Only one that is too small is of interest, and so worth the check. */
	if (mtu <= qp_path_mtu(qp) && is_on_our_netdev(host, gid))
		path->netdev_mtu = mtu;
}

static void look_up_gid(const struct session *session, const struct device *device,
			struct qp_event *event)
{
	struct qp_path *path = &event->qp.path;
	struct gid gid = { device, path->port, path->sgid_index };
	const int err = gid_read(session, &gid);

	if (!err)
		take_gid(session->host, &event->qp, &gid);
	/* The kernel has accepted the entry, so it was there at the time. */
	else if (!event->error || (err != -ENODATA && err != -ENOENT))
		return;
	path->gid_table_size = err == -ENOENT ? count_entries(session, gid) : gid.index + 1;
	path->is_looked_up = path->gid_table_size;
}

void qp_look_up_path(struct trace *trace, struct qp_event *event)
{
	const struct session *session = &trace->devices.session;
	struct qp_path *path = &event->qp.path;
	const struct device *device;
	char link_layer[16];

	if (!(event->qp.mask & QP_PATH) || path->is_looked_up)
		return;
	device = history_find(&trace->devices, &event->device, event->time);
	if (!device || device_speaks(device, "iw") ||
	    file_read(session->host, link_layer, sizeof(link_layer), PORT_FOLDER "/link_layer",
		      device->name, path->port) < 0)
		return;
	path->is_roce = !strcmp(link_layer, "Ethernet");
	if (path->is_roce)
		path->dlid = 0;
	if (path->is_global)
		look_up_gid(session, device, event);
	else
		path->is_looked_up = true;
}
