// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's raw records carry no id, so a dump of them could be neither
 * filtered nor checked. We list as usual and ask for each context by id.
 */
#include "base/error.h"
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

	return sink_put(sink, resource->table.has_port ? &port_schema : &device_schema, object);
}

static int fetch_context(const struct resource *resource, const struct object *object, u64 id,
			 const struct nlattr **context)
{
	const struct question question = {
		SOURCE_RAW,
		object->device,
		.port = object_number_or(object, RDMA_NLDEV_ATTR_PORT_INDEX, PORT_ANY),
		.id = id,
		.is_timed = true,
		.name = resource->table.name,
		.table = &resource->table,
	};
	struct writer *reply = &object->session->reply;
	const int err = host_read(object->session->host, &question, reply);

	if (err == -EINVAL)
		return error_set(EOPNOTSUPP,
				 "the driver of %s, or this kernel, has no raw %s dumps",
				 object->device->name, resource->schema.name);
	if (err)
		return err == -EAGAIN ? -ENOENT : err;
	*context = span_find((struct span){ reply->data, reply->length }, RDMA_NLDEV_ATTR_RES_RAW);
	return 0;
}

int raw_read(const struct resource *resource, const struct object *object, u64 id,
	     struct span *context)
{
	const struct nlattr *attr = NULL;
	const int err = fetch_context(resource, object, id, &attr);

	*context = attr_payload(attr);
	return err;
}

int raw_put(const struct resource *resource, struct object *object, struct span attrs,
	    struct sink *sink)
{
	const int err = fetch_context(resource, object, object_table_id(&resource->table, attrs),
				      &object->attrs.by_type[RDMA_NLDEV_ATTR_RES_RAW]);

	if (err)
		return err == -ENOENT ? 0 : err;
	return put_record(resource, object, sink);
}
