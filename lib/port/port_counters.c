// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "port/port_counters.h"

struct query {
	enum source source;
	const struct schema *schema;
	bool is_named; /* the user asked for this device */
	struct sink *sink;
	bool has_warned;
};

bool optional_counter_next(struct span *entries, struct optional_counter *counter)
{
	const struct nlattr *entry;

	while ((entry = span_next(entries))) {
		const struct span attrs = attr_payload(entry);

		counter->name =
			attr_string(span_find(attrs, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME));
		counter->index = span_number(attrs, NLDEV_ATTR_STAT_HWCOUNTER_INDEX, VALUE_UNKNOWN);
		/* The others lack this attribute. */
		if (counter->name &&
		    attr_number(span_find(attrs, NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC),
				&counter->is_on))
			return true;
	}
	return false;
}

static bool get_optional(const struct object *object, bool only_enabled, struct value *value)
{
	struct span entries = attr_payload(object_attr(object, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	struct item *items = object->session->scratch->items;
	struct optional_counter counter;

	*value = (struct value){ .items = items };
	while (value->count < OBJECT_MAX_ITEMS && optional_counter_next(&entries, &counter))
		if (counter.is_on || !only_enabled)
			items[value->count++] = (struct item){ .kind = KIND_TEXT,
							       .value.text = counter.name };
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

int port_counters_fetch(struct object *object, struct session *session, enum source source,
			const struct device *device, u32 port)
{
	int err = object_fetch(object, session, &(const struct question){ source, device, port });

	/* Both give EINVAL, but only one of them to the older question too. */
	if (err == -EINVAL && source == SOURCE_OPTIONAL_COUNTERS) {
		err = host_confirm(session->host,
				   &(const struct question){ SOURCE_COUNTERS, device, port });
		if (!err)
			return error_set(
				ENOSYS,
				"this kernel has no optional counters (Linux 5.16 added them)");
	}
	if (err == -EINVAL)
		return no_port_counters(device, port);
	return as_refusal(err, "cannot read the counters of %s/%u", device->name, port);
}

static int put_port(struct session *session, const struct device *device, u32 port, void *context)
{
	struct query *query = context;
	const struct field *content = &query->schema->fields[query->schema->count - 1];
	struct object object;
	struct value value;
	const int err = port_counters_fetch(&object, session, query->source, device, port);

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
	struct query query = { SOURCE_COUNTERS, &port_counters_schema, scope->device, sink };

	return for_each_port(session, scope, put_port, &query);
}

int optional_counters_list(struct session *session, const struct scope *scope, bool only_enabled,
			   struct sink *sink)
{
	struct query query = { SOURCE_OPTIONAL_COUNTERS,
			       only_enabled ? &enabled_schema : &supported_schema, scope->device,
			       sink };

	return for_each_port(session, scope, put_port, &query);
}
