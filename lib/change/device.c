// SPDX-License-Identifier: GPL-2.0-only
/* Adding, deleting, renaming and moving devices. */
#include <net/if.h>
#include <unistd.h>

#include "base/error.h"
#include "lib/change/send.h"
#include "obj/system.h"
#include "live/netns.h"

int device_check_name(const char *name, size_t size)
{
	if (!*name || strlen(name) >= size)
		return error_set(EINVAL, "bad device name '%s': it needs 1 to %zu characters", name,
				 size - 1);
	/* The kernel takes % for a pattern, and turns / into !. */
	if (strpbrk(name, "%/") || !strcmp(name, ".") || !strcmp(name, ".."))
		return error_set(EINVAL,
				 "bad device name '%s': it must be a file name without '%%'", name);
	return 0;
}

int device_name_taken(struct session *session, const char *name)
{
	const bool is_here = !session_load_devices(session) && device_by_name(session, name);

	return error_set(EEXIST, "a device named %s already exists%s", name,
			 is_here ? "" : " in another network namespace");
}

static int no_sub_device_support(void)
{
	return error_set(EINVAL, "this kernel does not support sub-devices");
}

int device_add_smi(struct session *session, const char *name, const struct device *parent)
{
	struct request request;
	int err = device_check_name(name, IFNAMSIZ);

	if (err)
		return err;
	device_request(&request, NLDEV_CMD_NEWDEV, parent, PORT_ANY);
	request_put_string(&request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	request_put_u8(&request, NLDEV_ATTR_DEV_TYPE, NLDEV_DEVICE_TYPE_SMI);
	err = change_send(session, parent, &request);
	if (err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP, "the driver of %s has no SMI sub-devices",
				 parent->name);
	if (err == -ENFILE)
		return device_name_taken(session, name);
	return err == -EINVAL ? no_sub_device_support() : err;
}

int device_delete_smi(struct session *session, const struct device *device)
{
	struct request request;
	int err;

	device_request(&request, NLDEV_CMD_DELDEV, device, PORT_ANY);
	err = change_send(session, device, &request);
	if (err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP,
				 "%s is not a sub-device; 'link delete' removes a software device",
				 device->name);
	return err == -EINVAL ? no_sub_device_support() : err;
}

int device_rename(struct session *session, const struct device *device, const char *name)
{
	struct request request;
	int err = device_check_name(name, DEVICE_NAME_SIZE);

	if (err)
		return err;
	device_request(&request, RDMA_NLDEV_CMD_SET, device, PORT_ANY);
	request_put_string(&request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	err = change_send(session, device, &request);
	return err == -EEXIST ? device_name_taken(session, name) : err;
}

static int cannot_move(struct session *session, const struct device *device)
{
	bool shared;

	if (!system_netns_is_shared(session, &shared) && shared)
		return error_set(
			EOPNOTSUPP,
			"devices are shared by all namespaces; run 'rdma system set netns exclusive' first");
	return error_set(EOPNOTSUPP, "the driver of %s cannot move it to another namespace",
			 device->name);
}

int device_move(struct session *session, const struct device *device, const char *netns)
{
	const int fd = netns_open(netns);
	struct request request;
	int err;

	if (fd < 0)
		return fd;
	device_request(&request, RDMA_NLDEV_CMD_SET, device, PORT_ANY);
	request_put_u32(&request, RDMA_NLDEV_NET_NS_FD, fd);
	err = change_send(session, device, &request);
	close(fd);

	switch (err) {
	case -EOPNOTSUPP:
		return cannot_move(session, device);
	case -EPERM:
		return error_set(EPERM,
				 "%s: this needs CAP_NET_ADMIN on the host and over namespace %s",
				 strerror(EPERM), netns);
	case -ENODEV:
		return error_set(ENODEV, "%s is being removed, or belongs to another namespace",
				 device->name);
	default:
		return err;
	}
}

int device_set_moderation(struct session *session, const struct device *device, bool adaptive)
{
	struct request request;

	device_request(&request, RDMA_NLDEV_CMD_SET, device, PORT_ANY);
	request_put_u8(&request, RDMA_NLDEV_ATTR_DEV_DIM, adaptive);
	return change_send(session, device, &request);
}
