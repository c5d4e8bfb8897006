// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "port/link.h"
#include "usage/usage.h"
#include "rdma/top/columns.h"

static bool name_link(const struct object *object, u64 port, struct value *value)
{
	static char link[DEVICE_NAME_SIZE + sizeof("/4294967295")];

	snprintf(link, sizeof(link), port == VALUE_UNKNOWN ? "%s/-" : "%s/%u", object->device->name,
		 (u32)port);
	value->text = link;
	return true;
}

static bool get_port_name(const struct field *field, const void *data, struct value *value)
{
	return name_link(data, ((const struct link *)data)->port.number, value);
}

static bool get_qp_link(const struct field *field, const void *data, struct value *value)
{
	return name_link(data, object_number(data, RDMA_NLDEV_ATTR_PORT_INDEX), value);
}

static bool get_nothing(const struct field *field, const void *data, struct value *value)
{
	return false;
}

static const struct field port_name = { "link", KIND_TEXT, .get = get_port_name };
static const struct field qp_link = { "link", KIND_TEXT, .get = get_qp_link };
/* qps.c fills in these two, from another listing. */
static const struct field set_number = { "cntn", KIND_UINT, .get = get_nothing };
static const struct field set_bytes = { "set_bytes", KIND_BYTES, .get = get_nothing };

/* clang-format off */
#define ATTR(name) { RDMA_NLDEV_ATTR_##name }
#define PORT(name) { MEMBER(struct port, name) }
#define USAGE(name) { MEMBER(struct usage, name) }

static const struct column ports[] = {
	{ "LINK", .field = &port_name, .sorts_first = true },
	{ "STATE", ATTR(PORT_STATE), 2, .role = ROLE_STATE },
	{ "NETDEV", ATTR(NDEV_NAME), 6 },
	{ "TX", PORT(tx_bytes), 1, FORM_RATE, ROLE_TX },
	{ "RX", PORT(rx_bytes), 1, FORM_RATE, ROLE_RX },
	{ "TX_PPS", PORT(tx_packets), 4, FORM_RATE, ROLE_TX_PACKETS },
	{ "RX_PPS", PORT(rx_packets), 4, FORM_RATE, ROLE_RX_PACKETS },
	{ "ERR/S", PORT(errors), 3, FORM_RATE, .is_alarming = true },
	{ "ERRORS", PORT(errors), 7 },
	{ "LAST_ERROR", PORT(counters), 8, FORM_LAST_ERROR },
	{ "SENT", PORT(tx_bytes), 9 },
	{ "RECEIVED", PORT(rx_bytes), 9 },
	{ "FATAL/S", PORT(fatal_errors), 7, FORM_RATE, .is_alarming = true },
	{ "CONGESTION/S", PORT(congestion), 8, FORM_RATE },
	{ .id = ATTR(PORT_PHYS_STATE), .form = FORM_HIDDEN },
	{ .id = PORT(rate), .form = FORM_HIDDEN },
	{ "HISTORY", PORT(tx_bytes), 5, FORM_HISTORY },
};

#define HOLDINGS \
	{ "CTX", USAGE(objects[USAGE_CTX]), 10 }, \
	{ "PD", USAGE(objects[USAGE_PD]), 10 }, \
	{ "CQ", USAGE(objects[USAGE_CQ]), 5 }, \
	{ "QP", USAGE(objects[USAGE_QP]), 2 }, \
	{ "QP_ERR", USAGE(qps_in_error), 4, .is_alarming = true }, \
	{ "MR", USAGE(objects[USAGE_MR]), 3 }, \
	{ "SRQ", USAGE(objects[USAGE_SRQ]), 11 }, \
	{ "CM_ID", USAGE(objects[USAGE_CM_ID]), 11 }, \
	{ "REGISTERED", USAGE(mr_bytes), 9 }, \
	{ "PINNED", USAGE(memlock.pinned), 2 }, \
	{ .id = USAGE(uncounted_qps), .form = FORM_HIDDEN }, \
	{ .id = USAGE(cgroup_headroom[CGROUP_HANDLES]), .form = FORM_HIDDEN }, \
	{ .id = USAGE(cgroup_headroom[CGROUP_OBJECTS]), .form = FORM_HIDDEN }

#define TRAFFIC \
	{ "TX", USAGE(tx_bytes), 1, FORM_RATE, ROLE_TX, .sorts_first = true }, \
	{ "RX", USAGE(rx_bytes), 1, FORM_RATE, ROLE_RX }

#define ERROR_RATE { "ERR/S", USAGE(errors), 4, FORM_RATE, .is_alarming = true, .is_rare = true }
#define STALLED { "STALLED", USAGE(stalled_qps), 12, .is_alarming = true, .is_urgent = true }
/* clang-format on */

static const struct column processes[] = {
	{ "PID", USAGE(pid), 0, FORM_ID },
	{ "COMMAND", USAGE(name), 0, .role = ROLE_NAME },
	{ "UID", USAGE(uid), 8, FORM_ID },
	HOLDINGS,
	{ "HEADROOM", USAGE(memlock.headroom), 12 },
	TRAFFIC,
	{ "JOB", USAGE(job.name), 1, .is_rare = true },
	{ "CGROUP", USAGE(cgroup), 13, FORM_PATH },
	ERROR_RATE,
	STALLED,
	{ "HISTORY", USAGE(tx_bytes), 6, FORM_HISTORY },
};

static const struct column cgroups[] = {
	{ "CGROUP", USAGE(name), 0, FORM_PATH },
	{ "JOB", USAGE(job.name), 1, .is_rare = true },
	HOLDINGS,
	TRAFFIC,
	ERROR_RATE,
	STALLED,
	{ "HISTORY", USAGE(tx_bytes), 7, FORM_HISTORY },
};

static const struct column jobs[] = {
	{ "JOB", USAGE(name), 0 },
	HOLDINGS,
	TRAFFIC,
	ERROR_RATE,
	STALLED,
	{ "HISTORY", USAGE(tx_bytes), 6, FORM_HISTORY },
};

static const struct column qps[] = {
	{ "LINK", .field = &qp_link, .sorts_first = true },
	{ "LQPN", ATTR(RES_LQPN), 0, FORM_ID },
	{ "RQPN", ATTR(RES_RQPN), 4, FORM_ID },
	{ "TYPE", ATTR(RES_TYPE), 2 },
	{ "STATE", ATTR(RES_STATE), 1, .role = ROLE_STATE },
	{ "SQ_PSN", ATTR(RES_SQ_PSN), 6, FORM_ID },
	{ "RQ_PSN", ATTR(RES_RQ_PSN), 7, FORM_ID },
	{ "PDN", ATTR(RES_PDN), 8, FORM_ID },
	{ "CNTN", {}, 5, FORM_ID, ROLE_COUNTER_SET, .field = &set_number },
	{ "SET_TX", {}, 3, FORM_RATE, ROLE_TX, .field = &set_bytes },
	{ "SET_RX", {}, 3, FORM_RATE, ROLE_RX, .field = &set_bytes },
};

static const struct layout {
	const struct column *columns;
	size_t count;
} layouts[PANES] = {
	[PANE_PORTS] = { ports, ARRAY_SIZE(ports) },
	[PANE_PROCESSES] = { processes, ARRAY_SIZE(processes) },
	[PANE_CGROUPS] = { cgroups, ARRAY_SIZE(cgroups) },
	[PANE_JOBS] = { jobs, ARRAY_SIZE(jobs) },
	[PANE_QPS] = { qps, ARRAY_SIZE(qps) },
};

static int add_column(struct columns *columns, struct column column, const struct schema *schema)
{
	column.field = column.field ?: schema_field(schema, column.id);
	if (!column.field || columns->count == MAX_COLUMNS)
		return error_set(EINVAL, "top's column %s has no field or no room", column.heading);
	column.cell = columns->count++;
	columns->list[column.cell] = column;
	columns->by_role[column.role] = &columns->list[column.cell];
	return row_type_add(&columns->type, column.field, 0);
}

static bool is_laid_out(const struct layout *layout, const struct schema *schema,
			const struct field *field)
{
	array_for_each(column, layout->columns, layout->count)
		if (!column->field && schema_field(schema, column->id) == field)
			return true;
	return false;
}

/* It is the last to get room. A counter shows as its rate. */
static struct column default_column(const struct field *field)
{
	struct column column = { .rank = MAX_COLUMNS - 1, .field = field };

	column.form = field_is_counter(field) ? FORM_RATE : FORM_VALUE;
	snprintf(column.heading, sizeof(column.heading), "%s%s", field->heading ?: field->name,
		 column.form == FORM_RATE ? "/S" : "");
	for (char *c = column.heading; *c; c++)
		*c = toupper(*c);
	return column;
}

int columns_init(struct columns *columns, enum pane_id pane, const struct schema *schema)
{
	const struct layout *layout = &layouts[pane];
	const struct column *last = &layout->columns[layout->count - 1];
	int err = 0;

	array_for_each(column, layout->columns, layout->count)
		if (!err && column->form != FORM_HIDDEN && column->form != FORM_HISTORY)
			err = add_column(columns, *column, schema);
	array_for_each(field, schema->fields, schema->count)
		if (!err && field->metric && !is_laid_out(layout, schema, field))
			err = add_column(columns, default_column(field), schema);
	return !err && last->form == FORM_HISTORY ? add_column(columns, *last, schema) : err;
}
