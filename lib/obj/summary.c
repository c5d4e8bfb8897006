// SPDX-License-Identifier: GPL-2.0-only
/* How many objects of each kind a device has. */
#include "obj/resource.h"

static const struct field fields[] = {
	HEAD_INDEX,
	{ "counts", KIND_PAIRS, RDMA_NLDEV_ATTR_RES_SUMMARY, .get = object_get_summary,
	  .help = "objects of each kind" },
};
static const struct schema schema = SCHEMA("summary", fields, object_get);

struct summary {
	struct sink *sink;
	bool with_driver_qps;
};

static int fetch(struct session *session, const struct device *device, bool with_driver_qps,
		 struct object *object)
{
	struct request request;

	device_request(&request, RDMA_NLDEV_CMD_RES_GET, device, PORT_ANY);
	if (with_driver_qps)
		request_put_u8(&request, NLDEV_ATTR_DRIVER_DETAILS, 1);
	return object_fetch(object, session, device, &request);
}

static int put_summary(struct session *session, const struct device *device, void *context)
{
	const struct summary *summary = context;
	struct object object;
	const int err = fetch(session, device, summary->with_driver_qps, &object);

	return err ?: sink_put(summary->sink, &schema, &object);
}

int resource_summary(struct session *session, const struct scope *scope, bool with_driver_qps,
		     struct sink *sink)
{
	struct summary summary = { sink, with_driver_qps };

	return for_each_device(session, scope, put_summary, &summary);
}

int resource_count(struct session *session, const struct device *device, const char *kind,
		   u64 *count)
{
	struct object object;
	struct value counts;
	const int err = fetch(session, device, false, &object);

	if (err)
		return err;
	object_get_summary(schema_find(&schema, "counts"), &object, &counts);
	*count = items_number(&counts, kind);
	return 0;
}
