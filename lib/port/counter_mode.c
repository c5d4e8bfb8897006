// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "port/counter_mode.h"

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

static int fetch(struct session *session, const struct device *device, u32 port,
		 struct object *object)
{
	return object_fetch(object, session,
			    &(const struct question){ SOURCE_COUNTER_MODE, device, port });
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
		return as_refusal(err, "cannot read the counter mode of %s/%u", device->name, port);
	return sink_put(sink, &schema, &object);
}

int counter_mode_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	return for_each_port(session, scope, put_mode, sink);
}
