// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's raw records carry no id, so a dump of them could be neither
 * filtered nor checked. We list as usual and ask for each context by id.
 */
#include "base/error.h"
#include "obj/cursor.h"
#include "obj/raw.h"

static int put_record(const struct resource *resource, const struct object *object,
		      struct sink *sink)
{
	const struct field data = { "data", KIND_BLOB, RDMA_NLDEV_ATTR_RES_RAW,
				    .help = "the driver's context" };
	const struct field on_port[] = { HEAD_LINK, *resource_id_field(resource), data };
	const struct field on_device[] = { HEAD_DEV, *resource_id_field(resource), data };
	const struct schema port_schema = SCHEMA(resource->schema.name, on_port, object_get);
	const struct schema device_schema = SCHEMA(resource->schema.name, on_device, object_get);

	return sink_put(sink, resource->has_port ? &port_schema : &device_schema, object);
}

int raw_put(const struct resource *resource, struct object *object, struct sink *sink)
{
	const u32 port = object_number_or(object, RDMA_NLDEV_ATTR_PORT_INDEX, PORT_ANY);
	const struct device *device = object->device;
	const u64 id = resource_id(resource, object);
	struct request request;
	struct span reply;
	int err;

	device_request(&request, resource->raw_command, device, port);
	request_put_u32(&request, resource->id_attr, id);
	err = netlink_get(object->session->netlink, &request, &reply);
	if (err == -ENOENT || err == -EAGAIN)
		return 0;
	err = device_explain(device, err);
	if (err == -EINVAL)
		return error_set(EOPNOTSUPP,
				 "the driver of %s, or this kernel, has no raw %s dumps",
				 device->name, resource->schema.name);
	if (err)
		return err;
	object->attrs.by_type[RDMA_NLDEV_ATTR_RES_RAW] = span_find(reply, RDMA_NLDEV_ATTR_RES_RAW);
	return put_record(resource, object, sink);
}
