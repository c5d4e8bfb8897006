// SPDX-License-Identifier: GPL-2.0-only
/* Whether a port binds its QPs to counter sets by itself. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "obj/device.h"
#include "obj/port_counters.h"
#include "obj/qp_counters.h"

static struct counter_mode read_mode(const struct object *object)
{
	return (struct counter_mode){
		.mode = object_number_or(object, RDMA_NLDEV_ATTR_STAT_MODE, 0),
		.criteria = object_number_or(object, RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, 0),
		.with_optional = object_number_or(object, NLDEV_ATTR_STAT_OPCOUNTER_ENABLED, 0),
	};
}

static bool get_mode_text(const struct field *field, const void *data, struct value *value)
{
	static const char *const criteria[] = { "", "type", "pid", "type,pid" };
	const struct object *object = data;
	const struct counter_mode mode = read_mode(object);
	struct scratch *scratch = object->session->scratch;

	snprintf(scratch->names, sizeof(scratch->names), "qp auto %s on optional-counters %s",
		 criteria[mode.criteria % ARRAY_SIZE(criteria)], mode.with_optional ? "on" : "off");
	value->text = mode.mode == RDMA_COUNTER_MODE_AUTO ? scratch->names : "qp auto off";
	return true;
}

static const struct field fields[] = {
	HEAD_LINK,
	{ "mode", KIND_PROSE, .get = get_mode_text, .help = "how QPs get their counter sets" },
};
static const struct schema schema = SCHEMA("mode", fields, object_get);

static void mode_request(struct request *request, u16 command, const struct device *device,
			 u32 port)
{
	device_request(request, command, device, port);
	request_put_u32(request, RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
	request_put_u32(request, RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO);
}

static int fetch(struct session *session, const struct device *device, u32 port,
		 struct object *object)
{
	struct request request;

	mode_request(&request, RDMA_NLDEV_CMD_STAT_GET, device, port);
	return object_fetch(object, session, device, &request);
}

int counter_mode_get(struct session *session, const struct device *device, u32 port,
		     struct counter_mode *mode)
{
	struct object object;
	const int err = fetch(session, device, port, &object);

	if (!err)
		*mode = read_mode(&object);
	return err;
}

static int put_mode(struct session *session, const struct device *device, u32 port, void *sink)
{
	struct object object;
	const int err = fetch(session, device, port, &object);

	if (err)
		return device_refusal(device, err, "cannot read the counter mode of %s/%u",
				      device->name, port);
	return sink_put(sink, &schema, &object);
}

int counter_mode_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	return for_each_port(session, scope, put_mode, sink);
}

static int send_mode(struct session *session, const struct device *device, u32 port,
		     const struct counter_mode *mode)
{
	struct request request;

	mode_request(&request, RDMA_NLDEV_CMD_STAT_SET, device, port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, mode->criteria);
	/* Older kernels reject the attribute, even as 0. */
	if (mode->with_optional)
		request_put_u8(&request, NLDEV_ATTR_STAT_OPCOUNTER_ENABLED, 1);
	return netlink_set(session->netlink, &request);
}

static int explain(int err, const struct device *device, u32 port, const struct counter_mode *mode)
{
	err = device_explain(device, err);
	if (err == -EOPNOTSUPP)
		return no_port_counters(device, port);
	if (err == -EBUSY)
		return error_set(EBUSY,
				 "the mode of %s/%u cannot change while it has counter sets; "
				 "turn auto off and unbind them first",
				 device->name, port);
	if (err == -EINVAL && mode->with_optional)
		return error_set(EINVAL, "this kernel has no optional counters for QPs");
	return err;
}

static int set_ports(struct session *session, const struct device *device, struct range ports,
		     const struct counter_mode *mode, struct counter_mode *before)
{
	for (u32 port = ports.first; port <= ports.last; port++) {
		int err = counter_mode_get(session, device, port, &before[port]);

		if (!err)
			err = send_mode(session, device, port, mode);
		if (!err)
			continue;
		for (u32 done = ports.first; done < port; done++)
			send_mode(session, device, done, &before[done]);
		return explain(err, device, port, mode);
	}
	return 0;
}

/* The kernel accepts auto mode from any driver, and no question reveals the truth. */
static void warn_if_useless(struct session *session, const struct device *device)
{
	struct uverbs_node node;

	if (!device_uverbs(session, device, &node) && uverbs_soft_driver(&node))
		warning("%s has no QP counters, so auto mode on %s will count nothing",
			uverbs_soft_driver(&node), device->name);
}

int counter_mode_set(struct session *session, const struct scope *scope,
		     const struct counter_mode *mode)
{
	const struct device *device = scope->device;
	const struct range ports = { scope->port ?: 1, scope->port ?: device->port_count };
	struct counter_mode *before;
	int err;

	if (scope->port == PORT_NONE)
		return error_set(EINVAL, "%s/- names no port, and the mode is a port's",
				 device->name);
	before = calloc(ports.last + 1, sizeof(*before));
	if (!before)
		return error_no_memory();
	err = set_ports(session, device, ports, mode, before);
	free(before);
	if (!err && mode->criteria)
		warn_if_useless(session, device);
	return err;
}
