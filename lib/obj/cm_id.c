// SPDX-License-Identifier: GPL-2.0-only
/* The field table of RDMA CM identifiers. */
#include <endian.h>
#include <sys/socket.h>

#include "obj/owner_fields.h"
#include "obj/device.h"

#define ATTR(name) RDMA_NLDEV_ATTR_RES_##name

/* The kernel's struct sockaddr_ib, which no uAPI header has. */
struct ib_address {
	u16 family, pkey;
	u32 flow_info;
	u8 gid[16];
	u64 service_id; /* big-endian; its low 16 bits are the port */
};

union address {
	struct sockaddr_storage any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct ib_address ib;
};

enum {
	LINK_IB,
	LINK_ETHERNET
};
enum {
	TRANSPORT_IB,
	TRANSPORT_IWARP,
	TRANSPORT_USNIC
};

static const char *const states[] = {
	"IDLE",	      "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY",    "ROUTE_RESOLVED", "CONNECT",
	"DISCONNECT", "ADDR_BOUND", "LISTEN",	     "DEVICE_REMOVAL", "DESTROYING",
};
static const char *const port_spaces[] = {
	[0x002] = "IPoIB",
	[0x106] = "TCP",
	[0x111] = "UDP",
	[0x13f] = "IB",
};
static const char *const link_layers[] = { "IB", "ETH" };
static const char *const transports[] = { "IB", "IWARP", "USNIC" };

static bool get_endpoint(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	const struct span payload = attr_payload(object_attr(object, field->attr));
	char *text = object->session->scratch->address;
	union address address;

	if (payload.length != sizeof(address.any))
		return false;
	memcpy(&address, payload.data, payload.length);
	switch (address.any.ss_family) {
	case AF_INET:
		value->text = inet_ntop(AF_INET, &address.ipv4.sin_addr, text, INET6_ADDRSTRLEN);
		value->num = ntohs(address.ipv4.sin_port);
		return true;
	case AF_INET6:
		value->text = inet_ntop(AF_INET6, &address.ipv6.sin6_addr, text, INET6_ADDRSTRLEN);
		value->num = ntohs(address.ipv6.sin6_port);
		return true;
	case AF_IB:
		value->text = inet_ntop(AF_INET6, address.ib.gid, text, INET6_ADDRSTRLEN);
		value->num = (u16)be64toh(address.ib.service_id);
		return true;
	default:
		return false;
	}
}

/* The kernel says neither of these about an id, but its device implies them. */
static const char *protocol(const struct object *object)
{
	return device_protocol(object->device);
}

static bool get_link_layer(const struct field *field, const void *data, struct value *value)
{
	const char *name = protocol(data);

	if (name)
		value->num = !strcmp(name, "ib") || !strcmp(name, "opa") ? LINK_IB : LINK_ETHERNET;
	return name;
}

static bool get_transport(const struct field *field, const void *data, struct value *value)
{
	const char *name = protocol(data);

	if (!name)
		return false;
	if (!strcmp(name, "iw"))
		value->num = TRANSPORT_IWARP;
	else
		value->num = !strcmp(name, "usnic") ? TRANSPORT_USNIC : TRANSPORT_IB;
	return true;
}

static const struct field fields[] = {
	HEAD_LINK,
	{ "cm-idn", KIND_UINT, ATTR(CM_IDN), .help = "CM id number" },
	{ "lqpn", KIND_UINT, ATTR(LQPN), .help = "its QP" },
	{ "qp-type", KIND_ENUM, ATTR(TYPE), .names = &qp_type_names, .help = "that QP's type" },
	{ "state", KIND_ENUM, ATTR(STATE), .names = NAMES(states, "UNKNOWN"),
	  .help = "connection state" },
	{ "ps", KIND_ENUM, ATTR(PS), .names = NAMES(port_spaces, "---"), .help = "port space" },
	OWNER_FIELDS,
	{ "src-addr", KIND_ENDPOINT, ATTR(SRC_ADDR), .get = get_endpoint,
	  .help = "local address and port; as a filter, the address" },
	{ "dst-addr", KIND_ENDPOINT, ATTR(DST_ADDR), .get = get_endpoint,
	  .help = "the peer's address and port; as a filter, the address" },
	{ "src-port", KIND_UINT, ATTR(SRC_ADDR), FIELD_ON_REQUEST, .get = get_endpoint,
	  .help = "local port" },
	{ "dst-port", KIND_UINT, ATTR(DST_ADDR), FIELD_ON_REQUEST, .get = get_endpoint,
	  .help = "the peer's port" },
	{ "dev-type", KIND_ENUM, 0, FIELD_ON_REQUEST, .names = NAMES(link_layers, "UNKNOWN"),
	  .get = get_link_layer, .help = "its device's link layer" },
	{ "transport-type", KIND_ENUM, 0, FIELD_ON_REQUEST, .names = NAMES(transports, "UNKNOWN"),
	  .get = get_transport, .help = "its device's transport; RoCE uses IB's" },
	DRIVER_FIELDS,
};

const struct resource resource_cm_id = {
	.schema = SCHEMA("cm_id", fields, object_get),
	.abbreviated = ABBREVIATED("lqpn", "qp-type", "state", "ps", "dev-type", "transport-type",
				   "pid", "src-addr", "src-port", "dst-addr", "dst-port", "cm-idn"),
	.table = {
		"cm_id",
		.command = RDMA_NLDEV_CMD_RES_CM_ID_GET,
		.table_attr = ATTR(CM_ID),
		.id_attr = ATTR(CM_IDN),
		.has_port = true,
		.has_serial_ids = true,
		.has_state = true,
	},
};
