// SPDX-License-Identifier: GPL-2.0-only
/* Adding and deleting software devices. */
#include <net/if.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "obj/device.h"
#include "obj/driver.h"
#include "lib/change/send.h"
#include "sys/capability.h"
#include "sys/holder.h"

#define MAX_NAMED_HOLDERS 16

static int check_length(const char *what, const char *name)
{
	if (!*name || strlen(name) >= IFNAMSIZ)
		return error_set(EINVAL, "bad %s '%s': it needs 1 to %d characters", what, name,
				 IFNAMSIZ - 1);
	return 0;
}

static int add_refusal(struct session *session, int err, const char *name, const char *type,
		       const char *netdev)
{
	switch (err) {
	case -ENFILE:
		return device_name_taken(session, name);
	case -EEXIST:
		return error_set(EEXIST, "netdev %s already has a link of type %s", netdev, type);
	case -ENODEV:
		return error_set(ENODEV, "there is no netdev %s in this network namespace", netdev);
	case -EPERM:
		if (!has_host_capability(session->host, CAP_NET_ADMIN))
			return err;
		return error_set(EPERM, "%s refuses netdev %s; for a VLAN, use its parent", type,
				 netdev);
	case -EINVAL:
		if (!strcmp(type, "siw"))
			return error_set(EINVAL,
					 "this kernel lacks siw, or siw cannot use netdev %s",
					 netdev);
		return error_set(EINVAL, "the kernel has no link type '%s'; is its driver loaded?",
				 type);
	default:
		return err;
	}
}

int link_add(struct session *session, const char *name, const char *type, const char *netdev)
{
	struct request request;
	int err = device_check_name(name, DEVICE_NAME_SIZE) ?: check_length("type", type);

	err = err ?: check_length("netdev", netdev);
	if (err)
		return err;
	request_init(&request, RDMA_NLDEV_CMD_NEWLINK);
	request_put_string(&request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	request_put_string(&request, RDMA_NLDEV_ATTR_LINK_TYPE, type);
	request_put_string(&request, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return add_refusal(session, change_send(session, NULL, &request), name, type, netdev);
}

static void put_holders(struct writer *text, struct tasks *tasks, const struct holders *holders)
{
	size_t count = 0;

	array_for_each(holder, holders->list, holders->count) {
		if ((holder > holders->list && holder[-1].pid == holder->pid) ||
		    count++ >= MAX_NAMED_HOLDERS)
			continue;
		put_format(text, "%s pid %u (", count > 1 ? "," : "", holder->pid);
		put_word_escaped(text, task_comm(tasks, holder->pid) ?: "?");
		put_char(text, ')');
	}
	if (count > MAX_NAMED_HOLDERS)
		put_format(text, " and %zu more", count - MAX_NAMED_HOLDERS);
}

/* The wait cannot be interrupted, and by then the device has left the lists. */
static void warn_of_holders(struct session *session, const struct device *device)
{
	struct writer text = WRITER_TO_MEMORY;
	struct uverbs_node node;
	struct holders holders;

	if (!has_host_capability(session->host, CAP_NET_ADMIN) ||
	    !driver_of(session, device)->waits_for_users || device_uverbs(session, device, &node))
		return;
	holders_read(session->host, 0, node.number, &holders);
	put_holders(&text, &session->tasks, &holders);
	if (holders.count)
		warning("waiting until %s is closed by%s", device->name, writer_string(&text));
	writer_free(&text);
	free(holders.list);
}

int link_delete(struct session *session, const struct device *device)
{
	struct request request;
	int err;

	warn_of_holders(session, device);
	device_request(&request, RDMA_NLDEV_CMD_DELLINK, device, PORT_ANY);
	err = change_send(session, device, &request);
	if (err == -EINVAL)
		return error_set(EINVAL, "%s is not a software device, so it cannot be deleted",
				 device->name);
	return err;
}
