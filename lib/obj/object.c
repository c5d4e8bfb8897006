// SPDX-License-Identifier: GPL-2.0-only
/* Getters for the plain fields of objects. */
#include <stdlib.h>

#include "base/error.h"
#include "obj/object.h"

int object_init(struct object *object, struct session *session, const struct device *device,
		struct span attrs)
{
	if (!session->scratch)
		session->scratch = malloc(sizeof(*session->scratch));
	if (!session->scratch)
		return error_no_memory();
	object->session = session;
	object->device = device;
	object->shown_qps = NULL;
	return attrs_parse(&object->attrs, attrs);
}

int object_fetch(struct object *object, struct session *session, const struct question *question)
{
	struct writer *reply = &session->reply;
	const int err = host_read(session->host, question, reply);

	return err   ?:
		       object_init(object, session, question->device,
				   (struct span){ reply->data, reply->length });
}

int object_put(struct sink *sink, const struct schema *schema, struct session *session,
	       const struct device *device, struct span attrs)
{
	struct object object;

	return object_init(&object, session, device, attrs) ?: sink_put(sink, schema, &object);
}

bool object_get(const struct field *field, const void *data, struct value *value)
{
	const struct nlattr *attr = object_attr(data, field->attr);

	switch (field->kind) {
	case KIND_TEXT:
		value->text = attr_string(attr);
		return value->text;
	case KIND_BLOB:
		value->bytes = (const u8 *)attr_payload(attr).data;
		value->count = attr_payload(attr).length;
		return attr;
	default:
		return attr_number(attr, &value->num);
	}
}

bool object_get_ifindex(const struct field *field, const void *data, struct value *value)
{
	value->num = ((const struct object *)data)->device->index;
	return true;
}

bool object_get_ifname(const struct field *field, const void *data, struct value *value)
{
	value->text = ((const struct object *)data)->device->name;
	return true;
}
