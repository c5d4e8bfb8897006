// SPDX-License-Identifier: GPL-2.0-only
/* The field table of RDMA CM identifiers. */
#include <endian.h>
#include <sys/socket.h>

#include "obj/owner_fields.h"
#include "obj/cm_id.h"
#include "obj/device.h"
#include "sys/netdev.h"

#define ATTR(name) RDMA_NLDEV_ATTR_RES_##name

/* The kernel's struct sockaddr_ib, which no uAPI header has. */
struct ib_address {
	u16 family, pkey;
	u32 flow_info;
	struct in6_addr gid;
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

/* Returns its family, or 0. */
static int read_endpoint(const struct object *id, u16 type, struct endpoint *endpoint)
{
	const struct span payload = attr_payload(object_attr(id, type));
	union address address = {};

	if (payload.length == sizeof(address.any))
		memcpy(&address, payload.data, payload.length);
	switch (address.any.ss_family) {
	case AF_INET:
		*endpoint = (struct endpoint){ address_from_bytes((struct span){
						       (const char *)&address.ipv4.sin_addr,
						       sizeof(struct in_addr) }),
					       ntohs(address.ipv4.sin_port) };
		return AF_INET;
	case AF_INET6:
		*endpoint = (struct endpoint){ address.ipv6.sin6_addr,
					       ntohs(address.ipv6.sin6_port) };
		return AF_INET6;
	case AF_IB:
		*endpoint = (struct endpoint){ address.ib.gid,
					       (u16)be64toh(address.ib.service_id) };
		return AF_IB;
	default:
		return 0;
	}
}

bool cm_id_endpoint(const struct object *id, u16 type, struct endpoint *endpoint)
{
	return read_endpoint(id, type, endpoint);
}

static bool get_endpoint(const struct field *field, const void *data, struct value *value)
{
	const struct object *id = data;
	char *text = id->session->scratch->address;
	struct endpoint endpoint;
	const int family = read_endpoint(id, field->attr, &endpoint);

	if (!family)
		return false;
	if (family == AF_INET)
		address_format(&endpoint.address, text);
	else
		inet_ntop(AF_INET6, &endpoint.address, text, INET6_ADDRSTRLEN);
	*value = (struct value){ .num = endpoint.port, .text = text };
	return true;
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
