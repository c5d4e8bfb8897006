/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel object as the data of a record, and what the objects' tables share. */
#ifndef OBJ_OBJECT_H
#define OBJ_OBJECT_H

#include <arpa/inet.h>

#include "obj/session.h"

#define DRIVER_PREFIX "drv_"
/* More than fit in a datagram. */
#define OBJECT_MAX_ITEMS (NETLINK_DUMP_SIZE / 8)

/* Where getters build values. */
struct scratch {
	char address[INET6_ADDRSTRLEN];
	struct range ranges[OBJECT_MAX_ITEMS];
	struct item items[OBJECT_MAX_ITEMS];
	char names[2 * NETLINK_DUMP_SIZE];
};

struct object {
	struct session *session;
	const struct device *device;
	const struct ranges *shown_qps; /* narrows a list of QPs, if not NULL */
	struct attrs attrs;
};

int object_init(struct object *object, struct session *session, const struct device *device,
		struct span attrs);
/* The object in the reply to @question, which lasts until the session fetches another. */
int object_fetch(struct object *object, struct session *session, const struct question *question);
int object_put(struct sink *sink, const struct schema *schema, struct session *session,
	       const struct device *device, struct span attrs);

static inline const struct nlattr *object_attr(const struct object *object, u16 type)
{
	return object->attrs.by_type[type];
}

static inline u64 object_number_or(const struct object *object, u16 type, u64 fallback)
{
	return attr_number_or(object_attr(object, type), fallback);
}

static inline u64 object_number(const struct object *object, u16 type)
{
	return object_number_or(object, type, VALUE_UNKNOWN);
}

/* The thread that made @object, or 0. */
static inline u32 object_creator(const struct object *object)
{
	return object_number_or(object, RDMA_NLDEV_ATTR_RES_PID, 0);
}

/* The schemas' own getter: the number or string in @field->attr. */
field_getter object_get;
field_getter object_get_ifindex, object_get_ifname;
/* The nests in @field->attr. */
field_getter object_get_qps, object_get_counters, object_get_summary, object_get_driver_fields;

extern const struct names qp_type_names, qp_state_names, poll_context_names;

/* clang-format off */
#define IFINDEX_FIELD(more_flags, ...) \
	{ "ifindex", KIND_UINT, 0, FIELD_VARIES | (more_flags), .get = object_get_ifindex, \
	  .help = "device index", __VA_ARGS__ }
#define IFNAME_FIELD(...) \
	{ "ifname", KIND_TEXT, .get = object_get_ifname, .help = "device name", __VA_ARGS__ }

/* "0: rxe0: " */
#define HEAD_INDEX \
	IFINDEX_FIELD(0, .before = "", .after = ": "), IFNAME_FIELD(.before = "", .after = ": ")
/* "dev rxe0 " */
#define HEAD_DEV IFINDEX_FIELD(FIELD_JSON_ONLY), IFNAME_FIELD(.before = "dev ")
/* "link rxe0/1 " */
#define HEAD_PORT \
	IFNAME_FIELD(.before = "link ", .after = "/"), \
	{ "port", KIND_UINT, RDMA_NLDEV_ATTR_PORT_INDEX, .before = "", .absent = "-", \
	  .help = "port number" }
#define HEAD_LINK IFINDEX_FIELD(FIELD_JSON_ONLY), HEAD_PORT

#define CAPS_FIELD(bit_names) \
	{ "caps", KIND_FLAGS, RDMA_NLDEV_ATTR_CAP_FLAGS, FIELD_DETAIL, \
	  .names = NAMES(bit_names, "UNKNOWN"), .before = "\ncaps: <", .separator = ", ", \
	  .after = ">", .help = "capabilities" }
#define DRIVER_PREFIX "drv_"
#define DRIVER_FIELDS \
	{ "driver", KIND_PAIRS, RDMA_NLDEV_ATTR_DRIVER, FIELD_DRIVER_DETAIL | FIELD_WRAP, \
	  .get = object_get_driver_fields, .prefix = DRIVER_PREFIX, .before = "\n", \
	  .help = "the driver's own fields, or one of them as drv_NAME" }
#define COUNTER_FIELDS \
	{ "counters", KIND_PAIRS, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, .get = object_get_counters, \
	  .before = "\n", .help = "the counters, under the driver's names" }
/* clang-format on */

#endif
