// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/device.h"
#include "port/gid.h"
#include "sys/file.h"

#define AT(member) MEMBER(struct gid, member)

static const char *const types[] = { "IB", "RoCE v1", "RoCE v2", "iWARP" };
const struct names gid_type_names = { types, ARRAY_SIZE(types), "unknown" };

static bool get_ifindex(const struct field *field, const void *data, struct value *value)
{
	value->num = ((const struct gid *)data)->device->index;
	return true;
}

static bool get_ifname(const struct field *field, const void *data, struct value *value)
{
	value->text = ((const struct gid *)data)->device->name;
	return true;
}

static const struct field fields[] = {
	{ "ifindex", KIND_UINT, 0, FIELD_JSON_ONLY, .get = get_ifindex, .help = "device index" },
	{ "ifname", KIND_TEXT, .get = get_ifname, .heading = "DEV", .help = "device name" },
	{ "port", KIND_UINT, AT(port), .help = "port number" },
	{ "index", KIND_UINT, AT(index), .help = "what programs call the GID index" },
	{ "gid", KIND_TEXT, AT(text), .help = "the GID" },
	{ "type", KIND_ENUM, AT(type), .names = &gid_type_names, .help = "its protocol" },
	{ "netdev", KIND_TEXT, AT(netdev), .help = "the netdev that it comes from" },
	{ "address", KIND_TEXT, AT(address), .help = "the IP address that it stands for" },
};

const struct schema gid_schema = SCHEMA("gid", fields, member_get);

/* sysfs says EINVAL for what an entry does not have. */
static int read_attribute(const struct session *session, const struct gid *gid, const char *folder,
			  char *text, size_t size)
{
	const ssize_t length = file_read(session->host, text, size, PORT_FOLDER "/%s/%u",
					 gid->device->name, gid->port, folder, gid->index);

	return length >= 0 ? 0 : length == -EINVAL ? -ENODATA : (int)length;
}

static enum gid_type type_by_name(const struct gid *gid, const char *name)
{
	if (!strcmp(name, types[GID_ROCE_V2]))
		return GID_ROCE_V2;
	if (device_speaks(gid->device, "iw"))
		return GID_IWARP;
	/* sysfs has one name for the other two, but only RoCE has a netdev. */
	return *gid->netdev ? GID_ROCE_V1 : GID_IB;
}

static int read_netdev_and_type(const struct session *session, struct gid *gid)
{
	char type[32];
	int err = read_attribute(session, gid, "gid_attrs/ndevs", gid->netdev, sizeof(gid->netdev));

	if (!err || err == -ENODATA)
		err = read_attribute(session, gid, "gid_attrs/types", type, sizeof(type));
	/* The entry was there, so a missing file is not the end of the table. */
	if (err)
		return err == -ENOENT ? -ENODEV : err;
	gid->type = type_by_name(gid, type);
	if (gid->type == GID_ROCE_V1 || gid->type == GID_ROCE_V2)
		address_format(&gid->raw, gid->address);
	return 0;
}

/* sysfs names a netdev whatever its namespace, and ours may have another of that name. */
static bool is_ours(const struct gids *gids, const struct port *port, const struct gid *gid)
{
	if (!*gid->netdev || gid->netdev_has_address || !strcmp(gid->netdev, port->netdev))
		return true;
	return IN6_ARE_ADDR_EQUAL(&netdev_by_name(&gids->netdevs, gid->netdev)->default_gid,
				  &gid->raw);
}

/* An empty slot on InfiniBand still has the subnet's prefix. iWARP has a MAC address and zeros. */
static bool is_empty(const struct gid *gid)
{
	if (device_speaks(gid->device, "iw"))
		return IN6_IS_ADDR_UNSPECIFIED(&gid->raw);
	return !(gid->raw.s6_addr32[2] | gid->raw.s6_addr32[3]);
}

int gid_read(const struct session *session, struct gid *gid)
{
	const int err = read_attribute(session, gid, "gids", gid->text, sizeof(gid->text));

	if (err)
		return err;
	if (inet_pton(AF_INET6, gid->text, &gid->raw) != 1 || is_empty(gid))
		return -ENODATA;
	return read_netdev_and_type(session, gid);
}

static u64 key_of_table(const struct device *device, u32 port)
{
	return (u64)device->index << 32 | port;
}

static int add_gid(struct gids *gids, const struct port *port, struct gid *gid)
{
	struct gid *slot;

	/* Older kernels name it only for the port. */
	if (gid->type == GID_IWARP && !*gid->netdev)
		memcpy(gid->netdev, port->netdev, sizeof(gid->netdev));
	gid->netdev_has_address = netdev_has_address(&gids->netdevs, gid->netdev, &gid->raw);
	if (!is_ours(gids, port, gid))
		return address_is_link_local(&gid->raw) ?
			       0 :
			       map_put(&gids->shared, key_of_table(gid->device, gid->port), gids);
	slot = array_add(gids->list, gids->count);
	if (!slot)
		return -ENOMEM;
	*slot = *gid;
	return 0;
}

bool gids_has_table(const struct gids *gids, const struct device *device, u32 port)
{
	return map_get(&gids->tables, key_of_table(device, port));
}

bool gids_serve_others(const struct gids *gids, const struct device *device, u32 port)
{
	return map_get(&gids->shared, key_of_table(device, port));
}

static int read_table(struct session *session, const struct device *device, u32 number,
		      struct gids *gids)
{
	struct port port;
	int err = port_read_state(session, device, number, &port);

	for (u32 index = 0; !err; index++) {
		struct gid gid = { device, number, index };
		const int result = gid_read(session, &gid);

		if (result == -ENOENT && (index || port_lacks_gid_table(session, device, number)))
			return map_put(&gids->tables, key_of_table(device, number), gids);
		if (!result)
			err = add_gid(gids, &port, &gid);
		else if (result != -ENODATA)
			err = error_set(EREMOTEIO, "cannot read the GIDs of %s/%u in /sys: %s",
					device->name, number, file_failure(result));
	}
	return err;
}

/* sysfs goes by name: once the device has lost it, a table seems to end early, or is another's. */
static int read_port(struct session *session, const struct device *device, u32 number,
		     void *context)
{
	struct gids *gids = context;
	const size_t earlier = gids->count;
	const int err = read_table(session, device, number, gids);
	const int change = device_check_unchanged(session, device);

	if (err || change) {
		gids->count = earlier;
		map_remove(&gids->tables, key_of_table(device, number));
	}
	return change ?: err;
}

int gids_read(struct session *session, const struct scope *scope, struct gids *gids)
{
	*gids = (struct gids){};
	return as_refusal(netdevs_read(session->host, &gids->netdevs), "cannot read the GIDs") ?:
		       for_each_port(session, scope, read_port, gids);
}

void gids_free(struct gids *gids)
{
	netdevs_free(&gids->netdevs);
	map_clear(&gids->tables, NULL);
	map_clear(&gids->shared, NULL);
	free(gids->list);
}

int gid_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	struct gids gids;
	const int result = gids_read(session, scope, &gids);
	int err = result == -ENODEV || is_refusal(result) ? 0 : result;

	for (size_t i = 0; i < gids.count && !err; i++)
		err = sink_put(sink, &gid_schema, &gids.list[i]);
	gids_free(&gids);
	return err ?: result;
}
