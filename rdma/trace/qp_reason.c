// SPDX-License-Identifier: GPL-2.0-only
/* Failed modifications and asynchronous errors, in words. */
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "obj/path.h"
#include "rdma/trace/qp.h"

/* The core waits a second for a neighbour. A firmware command that times out takes far longer. */
#define MIN_NEIGHBOUR_WAIT_NS (NS_PER_SECOND * 9 / 10)
#define MAX_NEIGHBOUR_WAIT_NS (5 * NS_PER_SECOND)

static const struct {
	const char *name, *meaning;
} async_events[] = {
	[QP_ASYNC_CQ_ERR] = { "CQ_ERR", "the CQ has overrun, or the device cannot write to it" },
	[QP_ASYNC_QP_FATAL] = { "QP_FATAL",
				"the QP has met an error that no completion can report" },
	[QP_ASYNC_QP_REQ_ERR] = { "QP_REQ_ERR", "the peer has sent an invalid request" },
	[QP_ASYNC_QP_ACCESS_ERR] = { "QP_ACCESS_ERR",
				     "the peer has used a wrong rkey or address, or lacks the right" },
	[QP_ASYNC_COMM_EST] = { "COMM_EST" },
	[QP_ASYNC_SQ_DRAINED] = { "SQ_DRAINED" },
	[QP_ASYNC_PATH_MIG] = { "PATH_MIG" },
	[QP_ASYNC_PATH_MIG_ERR] = { "PATH_MIG_ERR", "the move to the alternate path has failed" },
	[QP_ASYNC_DEVICE_FATAL] = { "DEVICE_FATAL", "the device has failed" },
	[QP_ASYNC_PORT_ACTIVE] = { "PORT_ACTIVE" },
	[QP_ASYNC_PORT_ERR] = { "PORT_ERR", "the port is no longer active" },
	[QP_ASYNC_LID_CHANGE] = { "LID_CHANGE" },
	[QP_ASYNC_PKEY_CHANGE] = { "PKEY_CHANGE" },
	[QP_ASYNC_SM_CHANGE] = { "SM_CHANGE" },
	[QP_ASYNC_SRQ_ERR] = { "SRQ_ERR", "the SRQ can no longer be used" },
	[QP_ASYNC_SRQ_LIMIT_REACHED] = { "SRQ_LIMIT_REACHED" },
	[QP_ASYNC_QP_LAST_WQE_REACHED] = { "QP_LAST_WQE_REACHED" },
	[QP_ASYNC_CLIENT_REREGISTER] = { "CLIENT_REREGISTER" },
	[QP_ASYNC_GID_CHANGE] = { "GID_CHANGE" },
	[QP_ASYNC_WQ_FATAL] = { "WQ_FATAL", "the work queue can no longer be used" },
};

const char *qp_async_name(const struct qp_event *event)
{
	if (event->async_event >= ARRAY_SIZE(async_events))
		return "UNKNOWN";
	return async_events[event->async_event].name;
}

const char *qp_async_meaning(const struct qp_event *event)
{
	return async_events[event->async_event].meaning;
}

u32 qp_path_mtu(const struct qp_attributes *qp)
{
	return qp->mask & QP_PATH_MTU ? mtu_bytes(qp->path_mtu) : 0;
}

static const char *kind_of(const u8 gid[16])
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return "an IPv4";
	return IN6_IS_ADDR_LINKLOCAL(&address) ? "a link-local IPv6" : "an IPv6";
}

static bool put_gid_trouble(struct writer *writer, const struct qp_path *path)
{
	if (!path->is_global) {
		if (path->is_roce)
			put_string(writer,
				   "RoCE needs a GID for the peer, but is_global is not set");
		return path->is_roce;
	}
	if (!path->is_looked_up)
		return false;
	if (path->sgid_index >= path->gid_table_size)
		put_format(writer, "wrong GID index: %u lies beyond the table of %u",
			   path->sgid_index, path->gid_table_size);
	else if (!path->has_sgid)
		put_format(writer, "wrong GID index: entry %u is empty", path->sgid_index);
	else if (path->is_roce && strcmp(kind_of(path->sgid), kind_of(path->dgid)) != 0)
		put_format(writer,
			   "wrong GID index: entry %u is %s address, but the peer has %s one",
			   path->sgid_index, kind_of(path->sgid), kind_of(path->dgid));
	else
		return false;
	return true;
}

static bool is_ipv4(const u8 gid[16])
{
	return !strcmp(kind_of(gid), "an IPv4");
}

static bool put_path_trouble(struct writer *writer, const struct qp_event *event)
{
	const struct qp_path *path = &event->qp.path;
	const bool has_no_route = event->error == -ENETUNREACH || event->error == -EHOSTUNREACH;
	const bool has_no_neighbour = event->error == -ETIMEDOUT &&
				      event->duration_ns >= MIN_NEIGHBOUR_WAIT_NS &&
				      event->duration_ns <= MAX_NEIGHBOUR_WAIT_NS;
	/* The core refuses the other troubles of a GID outright, but not a difference in scope. */
	const bool passes_core = path->has_sgid && is_ipv4(path->sgid) == is_ipv4(path->dgid);

	/* The kernel went looking for the peer, so the entry has been emptied only since. */
	if ((has_no_route || event->error == -ETIMEDOUT) && path->is_global && !path->has_sgid)
		return false;
	if ((!passes_core || has_no_route || has_no_neighbour) && put_gid_trouble(writer, path))
		return true;
	/* It looks for the peer only on RoCE, and only for a process. */
	if (!path->has_sgid || !path->is_roce || !event->owner.host_pid)
		return false;
	if (has_no_neighbour)
		put_format(writer,
			   "no ARP or neighbour reply from the peer or its gateway on %s, "
			   "the netdev of GID index %u",
			   path->netdev, path->sgid_index);
	else if (has_no_route)
		put_format(writer, "no IP route to the peer from %s, the netdev of GID index %u",
			   path->netdev, path->sgid_index);
	else
		return false;
	return true;
}

static void put_failure(struct writer *writer, const struct qp_event *event, bool sees_core)
{
	if ((event->has_reached_core || !sees_core) && (event->mask & QP_PATH) &&
	    put_path_trouble(writer, event))
		return;
	if (event->has_reached_core && (event->mask & QP_PATH) && !event->qp.path.is_looked_up)
		put_format(writer,
			   "%s; the path may be wrong, but the port's GIDs could not be read",
			   strerror(-event->error));
	else if (event->error != -EINVAL || !(sees_core || event->has_reached_core) ||
		 (event->mask & QP_ALTERNATE_PATH))
		put_string(writer, strerror(-event->error));
	else if (event->has_reached_core)
		put_format(writer,
			   "the transition is not allowed, attribute mask 0x%x does not "
			   "suit it, or the driver refuses a value",
			   event->mask);
	else if (event->mask & (QP_PATH | QP_PORT))
		put_format(writer,
			   "port %u does not exist or is not the QP's, or the QP or the "
			   "state is unknown",
			   event->mask & QP_PATH ? event->qp.path.port : event->qp.port);
	else
		put_string(writer, "the QP or the state is unknown");
}

void qp_put_reason(struct writer *writer, const struct qp_event *event, bool sees_core)
{
	if (event->error)
		put_failure(writer, event, sees_core);
	else if (event->message != QP_MODIFIED && qp_async_is_error(event->async_event))
		put_string(writer, qp_async_meaning(event));
}

void qp_put_warning(struct writer *writer, const struct qp_event *event)
{
	const struct qp_path *path = &event->qp.path;

	if (event->error || !(event->mask & QP_PATH) || !path->is_roce ||
	    put_gid_trouble(writer, path))
		return;
	/* Headers need room too, so an equal MTU is too small. */
	if (path->netdev_mtu && qp_path_mtu(&event->qp) >= path->netdev_mtu)
		put_format(writer, "a path MTU of %u does not fit into the MTU of %s, %u",
			   qp_path_mtu(&event->qp), path->netdev, path->netdev_mtu);
}
