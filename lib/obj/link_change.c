// SPDX-License-Identifier: GPL-2.0-only
/* Adding and deleting software devices. */
#include <net/if.h>

#include "base/error.h"
#include "base/text.h"
#include "obj/device.h"
#include "obj/link.h"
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

static int explain_add(struct session *session, int err, const char *name, const char *type,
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
		if (!has_host_capability(CAP_NET_ADMIN))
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

	err = err ?: check_length("netdev", netdev) ?: session_connect(session);
	if (err)
		return err;
	request_init(&request, RDMA_NLDEV_CMD_NEWLINK);
	request_put_string(&request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	request_put_string(&request, RDMA_NLDEV_ATTR_LINK_TYPE, type);
	request_put_string(&request, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return explain_add(session, netlink_set(session->netlink, &request), name, type, netdev);
}

struct holder_list {
	struct tasks *tasks;
	dev_t device;
	u32 last_pid;
	size_t count;
	struct writer text;
};

static int name_holder(const struct holder *holder, void *context)
{
	struct holder_list *list = context;

	if (holder->device != list->device || holder->pid == list->last_pid)
		return 0;
	list->last_pid = holder->pid;
	if (list->count++ < MAX_NAMED_HOLDERS) {
		put_format(&list->text, "%s pid %u (", list->count > 1 ? "," : "", holder->pid);
		put_word_escaped(&list->text, task_comm(list->tasks, holder->pid) ?: "?");
		put_char(&list->text, ')');
	}
	return 0;
}

/* The wait cannot be interrupted, and by then the device has left the lists. */
static void warn_of_holders(struct session *session, const struct device *device)
{
	struct holder_list list = { .tasks = &session->tasks, .text = WRITER_TO_MEMORY };
	struct uverbs_node node;

	if (!has_host_capability(CAP_NET_ADMIN) || device_uverbs(session, device, &node) ||
	    !uverbs_soft_driver(&node))
		return;
	list.device = node.number;
	holders_in_system(name_holder, &list);
	if (list.count > MAX_NAMED_HOLDERS)
		put_format(&list.text, " and %zu more", list.count - MAX_NAMED_HOLDERS);
	if (list.count)
		warning("waiting until %s is closed by%s", device->name, writer_string(&list.text));
	writer_free(&list.text);
}

int link_delete(struct session *session, const struct device *device)
{
	struct request request;
	int err;

	warn_of_holders(session, device);
	device_request(&request, RDMA_NLDEV_CMD_DELLINK, device, PORT_ANY);
	err = device_explain(device, netlink_set(session->netlink, &request));
	if (err == -EINVAL)
		return error_set(EINVAL, "%s is not a software device, so it cannot be deleted",
				 device->name);
	return err;
}
