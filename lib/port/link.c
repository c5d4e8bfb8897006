// SPDX-License-Identifier: GPL-2.0-only
/* The field table of a port. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "port/link.h"
#include "sys/netdev.h"

#define RUNS_MANAGER BIT(1) /* among the capabilities */

static const char *const states[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER" };

/* clang-format off */
static const char *const physical_states[] = {
	"NOP", "SLEEP", "POLLING", "DISABLED", "PORT_CONFIGURATION_TRAINING", "LINK_UP",
	"LINK_ERROR_RECOVER", "PHY_TEST", [9] = "OPA_OFFLINE", [11] = "OPA_TEST",
};

static const char *const capabilities[] = {
	"RESERVED", "SM", "NOTICE", "TRAP", "OPT_IPD", "AUTO_MIGR", "SL_MAP", "MKEY_NVRAM",
	"PKEY_NVRAM", "LED_INFO", "SM_DISABLED", "SYS_IMAGE_GUID", "PKEY_SW_EXT_PORT_TRAP",
	"CABLE_INFO", "EXTENDED_SPEEDS", "CAP_MASK2",
	[16] = "CM", "SNMP_TUNNEL", "REINIT", "DEVICE_MGMT", "VENDOR_CLASS", "DR_NOTICE",
	"CAP_MASK_NOTICE", "BOOT_MGMT", "LINK_LATENCY", "CLIENT_REG", "OTHER_LOCAL_CHANGES",
	"LINK_SPEED_WIDTH", "VENDOR_SPECIFIC_MADS", "MULT_PKEY_TRAP", "MULT_FDB", "HIERARCHY_INFO",
	[32] = "SET_NODE_DESC", "EXT_INFO", "VIRT", "SWITCH_PORT_STATE_TABLE", "LINK_WIDTH_2X",
	"LINK_SPEED_HDR",
	[42] = "LINK_SPEED_NDR", "EXTENDED_SPEEDS2", "LINK_SPEED_XDR",
};
/* clang-format on */

static const struct names state_names = { states, ARRAY_SIZE(states), "UNKNOWN" };
static const struct names physical_state_names = { physical_states, ARRAY_SIZE(physical_states),
						   "UNKNOWN" };

const struct port *link_port(const struct link *link)
{
	struct link *cache = (struct link *)link;

	if (!link->has_figures)
		cache->error = port_read_figures(link->object.session, link->object.device,
						 &cache->port);
	cache->has_figures = true;
	return &link->port;
}

const struct port *link_port_in_full(const struct link *link)
{
	struct link *cache = (struct link *)link;

	link_port(link);
	if (!link->has_all_counters && !link->error)
		cache->error = port_read_other_counters(link->object.session, link->object.device,
							&cache->port);
	cache->has_all_counters = true;
	return &link->port;
}

static bool get_figure(const struct field *field, const void *data, struct value *value)
{
	return member_get(field, link_port(data), value);
}

static bool get_rate(const struct field *field, const void *data, struct value *value)
{
	struct link *link = (struct link *)data;

	if (!link->has_rate)
		port_read_rate(link->object.session, &link->port);
	link->has_rate = true;
	return member_get(field, &link->port, value);
}

static bool get_counters(const struct object *object, const struct port *port,
			 bool (*is_wanted)(const struct counter *counter), struct value *value)
{
	struct item *items = object->session->scratch->items;

	*value = (struct value){ .items = items };
	array_for_each(counter, port->counters, port->counter_count)
		if (is_wanted(counter) && value->count < OBJECT_MAX_ITEMS)
			items[value->count++] = (struct item){ counter->name,
							       KIND_UINT,
							       { .num = counter->value } };
	return value->count;
}

static bool get_error_counters(const struct field *field, const void *data, struct value *value)
{
	return get_counters(data, link_port(data), counter_is_error, value);
}

static bool is_congestion(const struct counter *counter)
{
	return counter_role(counter) == COUNTER_CONGESTION;
}

static bool get_congestion(const struct field *field, const void *data, struct value *value)
{
	return get_counters(data, link_port(data), is_congestion, value);
}

static bool is_standard(const struct counter *counter)
{
	return counter->is_standard;
}

static bool get_standard(const struct field *field, const void *data, struct value *value)
{
	return get_counters(data, link_port_in_full(data), is_standard, value);
}

static bool get_driver(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;

	value->text = driver_of(object->session, object->device)->name;
	return value->text;
}

static bool get_function(const struct field *field, const void *data, struct value *value)
{
	const struct link *link = data;

	value->text = port_function(link->object.session, link->object.device, link->port.number);
	return value->text;
}

static bool get_netdev_mtu(const struct field *field, const void *data, struct value *value)
{
	const struct link *link = data;

	value->num = *link->port.netdev ?
			     netdev_mtu(link->object.session->host, link->port.netdev) :
			     VALUE_UNKNOWN;
	return value->num != VALUE_UNKNOWN;
}

#define FIGURE(member) MEMBER(struct port, member), .get = get_figure, .flags = FIELD_ON_REQUEST

static const struct field fields[] = {
	HEAD_LINK,
	{ "subnet_prefix", KIND_GUID, RDMA_NLDEV_ATTR_SUBNET_PREFIX, .help = "InfiniBand subnet" },
	{ "lid", KIND_UINT, RDMA_NLDEV_ATTR_LID, .flags = FIELD_VARIES,
	  .help = "InfiniBand local identifier" },
	{ "sm_lid", KIND_UINT, RDMA_NLDEV_ATTR_SM_LID, .help = "the subnet manager's LID" },
	{ "lmc", KIND_UINT, RDMA_NLDEV_ATTR_LMC, .help = "LID mask control" },
	{ "state", KIND_ENUM, RDMA_NLDEV_ATTR_PORT_STATE, .names = &state_names,
	  .help = "logical state",
	  METRIC("rdma_port_state",
		 "Logical state: 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER.") },
	{ "physical_state", KIND_ENUM, RDMA_NLDEV_ATTR_PORT_PHYS_STATE,
	  .names = &physical_state_names, .help = "physical state",
	  METRIC("rdma_port_physical_state",
		 "Physical state: 1 SLEEP, 2 POLLING, 3 DISABLED, 4 training, 5 LINK_UP, 6 recovering.") },
	{ "netdev", KIND_TEXT, RDMA_NLDEV_ATTR_NDEV_NAME,
	  .help = "its netdev, if in this namespace" },
	{ "netdev_index", KIND_UINT, RDMA_NLDEV_ATTR_NDEV_INDEX, FIELD_VARIES | FIELD_TEXT_DETAIL,
	  .help = "that netdev's index" },
	CAPS_FIELD(capabilities),
	{ "netdev_mtu", KIND_UINT, 0, FIELD_ON_REQUEST, .get = get_netdev_mtu,
	  .help = "that netdev's MTU" },
	{ "rate", KIND_UINT, MEMBER(struct port, rate), .get = get_rate, .flags = FIELD_ON_REQUEST,
	  .help = "the link's speed, in bytes per second",
	  METRIC("rdma_port_rate_bytes_per_second", "The link's speed.") },
	{ "tx_bytes", KIND_BYTES, FIGURE(tx_bytes), .help = "bytes sent",
	  METRIC("rdma_port_transmit_bytes_total", "Bytes sent.") },
	{ "rx_bytes", KIND_BYTES, FIGURE(rx_bytes), .help = "bytes received",
	  METRIC("rdma_port_receive_bytes_total", "Bytes received.") },
	{ "tx_packets", KIND_UINT, FIGURE(tx_packets), .help = "packets sent",
	  METRIC("rdma_port_transmit_packets_total", "Packets sent.") },
	{ "rx_packets", KIND_UINT, FIGURE(rx_packets), .help = "packets received",
	  METRIC("rdma_port_receive_packets_total", "Packets received.") },
	{ "errors", KIND_UINT, MEMBER(struct port, errors), .get = get_figure,
	  .flags = FIELD_ON_REQUEST | FIELD_COUNTER, .help = "the sum of error_counters" },
	{ "error_counters", KIND_PAIRS, MEMBER(struct port, counters), .get = get_error_counters,
	  .flags = FIELD_VARIES | FIELD_ON_REQUEST,
	  .help = "the counters that stand still on a healthy port" },
	{ "fatal_errors", KIND_UINT, MEMBER(struct port, fatal_errors), .get = get_figure,
	  .flags = FIELD_ON_REQUEST | FIELD_COUNTER,
	  .help = "those of the errors by which a QP or the link failed" },
	{ "congestion_counters", KIND_OBJECT, 0, FIELD_VARIES | FIELD_ON_REQUEST,
	  .get = get_congestion, .help = "the counters that show congestion" },
	{ "congestion_events", KIND_UINT, MEMBER(struct port, congestion), .get = get_figure,
	  .flags = FIELD_ON_REQUEST | FIELD_COUNTER, .help = "the sum of congestion_counters" },
	{ "standard_counters", KIND_OBJECT, 0, FIELD_VARIES | FIELD_ON_REQUEST, .get = get_standard,
	  .help = "all of InfiniBand's standard counters" },
	{ "driver", KIND_TEXT, 0, FIELD_VARIES | FIELD_ON_REQUEST, .get = get_driver,
	  .help = "its driver, if rdma-drivers(7) has it" },
	{ "function", KIND_TEXT, 0, FIELD_VARIES | FIELD_ON_REQUEST, .get = get_function,
	  .help = "physical, vf, sf, representor or software" },
};

const struct schema link_schema = SCHEMA("link", fields, object_get);

static bool has_lost_manager(const struct object *object)
{
	const u64 lid = object_number_or(object, RDMA_NLDEV_ATTR_LID, 0);

	return lid && lid == object_number_or(object, RDMA_NLDEV_ATTR_SM_LID, 0) &&
	       !(object_number_or(object, RDMA_NLDEV_ATTR_CAP_FLAGS, RUNS_MANAGER) & RUNS_MANAGER);
}

static void take_state(struct port *port, const struct object *object)
{
	port->has_lost_manager = has_lost_manager(object);
	port->device_index = object->device->index;
	memcpy(port->device, object->device->name, sizeof(port->device));
	port->state = object_number_or(object, RDMA_NLDEV_ATTR_PORT_STATE, 0);
	port->physical_state = object_number_or(object, RDMA_NLDEV_ATTR_PORT_PHYS_STATE, 0);
	port->state_name = names_lookup(&state_names, port->state);
	port->physical_state_name = names_lookup(&physical_state_names, port->physical_state);
	snprintf(port->netdev, sizeof(port->netdev), "%s",
		 attr_string(object_attr(object, RDMA_NLDEV_ATTR_NDEV_NAME)) ?: "");
}

/* Not a dump, which would end without an error at a port that fails. */
static int put_port(struct session *session, const struct device *device, u32 port, void *sink)
{
	struct link link = { .port.number = port };
	/* Not the session's, which a request for the counters would write over. */
	struct writer reply = WRITER_TO_MEMORY;
	int err = host_read(session->host, &(const struct question){ SOURCE_PORT, device, port },
			    &reply);

	err = as_refusal(err, "cannot read port %s/%u", device->name, port) ?:
		      object_init(&link.object, session, device,
				  (struct span){ reply.data, reply.length });
	if (!err) {
		take_state(&link.port, &link.object);
		err = sink_put(sink, &link_schema, &link) ?: link.error;
	}
	/* What the port never has is merely absent. */
	if (!err && link.port.gap != -EOPNOTSUPP)
		err = port_gap(&link.port);
	free(link.port.counters);
	writer_free(&reply);
	return err;
}

int link_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	return for_each_port(session, scope, put_port, sink);
}
