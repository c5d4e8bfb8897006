// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/writer.h"
#include "obj/port_counters.h"

struct query {
	u16 command;
	const struct schema *schema;
	bool is_named; /* the user asked for this device */
	struct sink *sink;
	bool has_warned;
};

/* Only optional counters have this attribute, which says whether they are on. */
static const struct nlattr *optional_state(const struct nlattr *entry)
{
	return span_find(attr_payload(entry), NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC);
}

static const char *counter_name(const struct nlattr *entry)
{
	return attr_string(
		span_find(attr_payload(entry), RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME));
}

static bool get_optional(const struct object *object, bool only_enabled, struct value *value)
{
	struct span entries = attr_payload(object_attr(object, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	struct item *items = object->session->scratch->items;
	const struct nlattr *entry;
	u64 enabled;

	*value = (struct value){ .items = items };
	while (value->count < OBJECT_MAX_ITEMS && (entry = span_next(&entries)))
		if (attr_number(optional_state(entry), &enabled) && (enabled || !only_enabled) &&
		    counter_name(entry))
			items[value->count++] = (struct item){ .kind = KIND_TEXT,
							       .value.text = counter_name(entry) };
	return value->count;
}

static bool get_enabled(const struct field *field, const void *data, struct value *value)
{
	return get_optional(data, true, value);
}

static bool get_supported(const struct field *field, const void *data, struct value *value)
{
	return get_optional(data, false, value);
}

static const struct field counter_fields[] = { HEAD_PORT, COUNTER_FIELDS };
static const struct field enabled_fields[] = {
	HEAD_PORT,
	{ "optional-counters", KIND_LIST, .get = get_enabled, .before = "optional-counters \n",
	  .separator = ",\n", .after = "", .help = "optional counters that are on" },
};
static const struct field supported_fields[] = {
	HEAD_PORT,
	{ "supported optional-counters", KIND_LIST, .get = get_supported,
	  .before = "supported optional-counters \n", .separator = ",\n", .after = "",
	  .help = "optional counters that the port has" },
};

const struct schema port_counters_schema = SCHEMA("port", counter_fields, object_get);
static const struct schema enabled_schema = SCHEMA("port", enabled_fields, object_get);
static const struct schema supported_schema = SCHEMA("port", supported_fields, object_get);

int no_port_counters(const struct device *device, u32 port)
{
	return error_set(EOPNOTSUPP, "the driver has no counters for %s/%u, or cannot read them",
			 device->name, port);
}

static int ask(struct session *session, u16 command, const struct device *device, u32 port,
	       struct object *object)
{
	struct request request;

	device_request(&request, command, device, port);
	return device_explain(device, object_fetch(object, session, device, &request));
}

/* -EOPNOTSUPP if the port has no counters, and -ENOSYS if the kernel lacks @command. */
static int fetch(struct session *session, u16 command, const struct device *device, u32 port,
		 struct object *object)
{
	int err = ask(session, command, device, port, object);

	/* Both give EINVAL, but only one of them to the older question too. */
	if (err == -EINVAL && command == NLDEV_CMD_STAT_GET_STATUS) {
		err = ask(session, RDMA_NLDEV_CMD_STAT_GET, device, port, object);
		if (!err)
			return error_set(
				ENOSYS,
				"this kernel has no optional counters (Linux 5.16 added them)");
	}
	if (err == -EINVAL)
		return no_port_counters(device, port);
	return device_refusal(device, err, "cannot read the counters of %s/%u", device->name, port);
}

static int put_port(struct session *session, const struct device *device, u32 port, void *context)
{
	struct query *query = context;
	const struct field *content = &query->schema->fields[query->schema->count - 1];
	struct object object;
	struct value value;
	const int err = fetch(session, query->command, device, port, &object);

	if (err == -ENOSYS && !query->is_named && !query->has_warned) {
		warning("%s", error_reason());
		query->has_warned = true;
	}
	if (err)
		return (err == -EOPNOTSUPP || err == -ENOSYS) && !query->is_named ? 0 : err;
	return content->get(content, &object, &value) ?
		       sink_put(query->sink, query->schema, &object) :
		       0;
}

int port_counters_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	struct query query = { RDMA_NLDEV_CMD_STAT_GET, &port_counters_schema, scope->device,
			       sink };

	return for_each_port(session, scope, put_port, &query);
}

int optional_counters_list(struct session *session, const struct scope *scope, bool only_enabled,
			   struct sink *sink)
{
	struct query query = { NLDEV_CMD_STAT_GET_STATUS,
			       only_enabled ? &enabled_schema : &supported_schema, scope->device,
			       sink };

	return for_each_port(session, scope, put_port, &query);
}

struct change {
	const struct scope *port;
	struct object status;
	struct request request;
};

static int refuse_counter(const struct change *change, const char *name)
{
	struct writer choices = WRITER_TO_MEMORY;
	struct value supported;
	int err;

	get_optional(&change->status, false, &supported);
	for (size_t i = 0; i < supported.count; i++)
		put_format(&choices, " %s", supported.items[i].value.text);
	err = error_set(EINVAL, "%s/%u has no optional counter '%s'; it has%s",
			change->port->device->name, change->port->port, name,
			supported.count ? writer_string(&choices) : " none");
	writer_free(&choices);
	return err;
}

static int add_counter(const char *name, void *context)
{
	struct change *change = context;
	struct span entries =
		attr_payload(object_attr(&change->status, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	const struct nlattr *entry;
	u64 index;

	while ((entry = span_next(&entries))) {
		if (optional_state(entry) && !strcmp(name, counter_name(entry) ?: "") &&
		    attr_number(span_find(attr_payload(entry), NLDEV_ATTR_STAT_HWCOUNTER_INDEX),
				&index)) {
			request_put_u32(&change->request, NLDEV_ATTR_STAT_HWCOUNTER_INDEX, index);
			return 0;
		}
	}
	return refuse_counter(change, name);
}

int optional_counters_set(struct session *session, const struct scope *port, const char *names)
{
	struct change change = { .port = port };
	struct nlattr *nest;
	int err = fetch(session, NLDEV_CMD_STAT_GET_STATUS, port->device, port->port,
			&change.status);

	if (err)
		return err;
	device_request(&change.request, RDMA_NLDEV_CMD_STAT_SET, port->device, port->port);
	nest = request_begin_nest(&change.request, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	err = names ? parse_list("optional-counters", names, add_counter, &change) : 0;
	if (err)
		return err;
	request_end_nest(&change.request, nest);

	err = netlink_set(session->netlink, &change.request);
	if (err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP, "the driver of %s cannot switch optional counters",
				 port->device->name);
	return device_explain(port->device, err);
}
