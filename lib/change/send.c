// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "lib/change/send.h"

static int connect_to(const struct session *session, struct netlink **netlink)
{
	return session->host == &live_host ? live_socket(netlink) :
					     error_set(EROFS, "only a running host can be changed");
}

int change_send(struct session *session, const struct device *device, struct request *request)
{
	struct netlink *netlink;
	const int err = connect_to(session, &netlink) ?: netlink_set(netlink, request);

	return err == -EINVAL ? unless_gone(device, err) : err;
}

int change_exchange(struct session *session, struct request *request, struct span *reply)
{
	struct netlink *netlink;

	return connect_to(session, &netlink) ?: netlink_get(netlink, request, reply);
}
