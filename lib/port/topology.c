// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/device.h"
#include "port/topology.h"
#include "sys/file.h"

#define NETDEVS_FOLDER "/sys/class/net/"

/* What lies between two functions, from the nearest on. */
enum way {
	WAY_SWITCH,
	WAY_HOST_BRIDGE,
	WAY_NUMA_NODE,
	WAY_SYSTEM,
};

struct row {
	struct port port;
	struct seat seat;
	const char *address, *parent;
	u64 numa_node, rate_bps, pcie_width, vfs, way;
	double rate_gbps, pcie_speed;
	const struct item *nearest;
	size_t nearest_count;
};

struct topology {
	struct pci_tree tree;
	struct row *rows;
	size_t count;
	struct map owners; /* the name of each card's own device */
};

static struct pci_node *find_function(struct pci_tree *tree, const char *folder, const char *way,
				      bool *is_other_bus)
{
	char *uevent = file_try_text(tree->host, SOURCE_FILE, "%s/%s/uevent", folder, way);
	struct pci_node *function = pci_find_by_uevent(tree, uevent);

	*is_other_bus = uevent && !file_find_setting(uevent, "PCI_SLOT_NAME");
	free(uevent);
	return function;
}

struct seat seat_find(struct session *session, struct pci_tree *tree, const struct device *device,
		      const char *netdev)
{
	const bool is_software = driver_of(session, device)->is_software;
	char folder[sizeof(DEVICES_FOLDER) + DEVICE_NAME_SIZE];
	struct seat seat = {};
	bool is_other_bus;

	if (is_software && !*netdev)
		return seat;
	snprintf(folder, sizeof(folder), "%s%s", is_software ? NETDEVS_FOLDER : DEVICES_FOLDER,
		 is_software ? netdev : device->name);
	seat.function = find_function(tree, folder, "device", &is_other_bus);
	if (is_other_bus) {
		seat.function = find_function(tree, folder, "device/..", &is_other_bus);
		seat.is_subfunction = seat.function && !is_software;
	}
	if (!seat.function)
		return seat;
	seat.card = seat.is_subfunction ?
			    NULL :
			    find_function(tree, folder, "device/physfn", &is_other_bus);
	seat.card = seat.card ?: seat.function;
	pci_read_link(tree, seat.card);
	pci_read_numa_node(tree, seat.card);
	return seat;
}

#define AT(member) MEMBER(struct row, member)

static bool get_nearest(const struct field *field, const void *data, struct value *value)
{
	const struct row *row = data;

	*value = (struct value){ .items = row->nearest, .count = row->nearest_count };
	return value->count;
}

static const char *const ways[] = { "switch", "host_bridge", "numa_node", "system" };

static const struct field fields[] = {
	{ "ifindex", KIND_UINT, AT(port.device_index), .flags = FIELD_JSON_ONLY,
	  .help = "device index" },
	{ "ifname", KIND_TEXT, AT(port.device), .heading = "DEV", .help = "device name" },
	{ "port", KIND_UINT, AT(port.number), .help = "port number" },
	{ "netdev", KIND_TEXT, AT(port.netdev), .help = "its netdev, if in this namespace" },
	{ "state", KIND_TEXT, AT(port.state_name), .help = "logical state" },
	{ "rate_bps", KIND_UINT, AT(rate_bps), .flags = FIELD_JSON_ONLY,
	  .help = "the link's speed, in bits per second" },
	{ "rate_gbps", KIND_REAL, AT(rate_gbps), .flags = FIELD_TEXT_ONLY | FIELD_PRECISE,
	  .heading = "Gb/s", .help = "the same in the table" },
	{ "pci", KIND_TEXT, AT(address), .help = "PCI address" },
	{ "numa_node", KIND_UINT, AT(numa_node), .heading = "NUMA", .help = "NUMA node" },
	{ "pcie_speed", KIND_REAL, AT(pcie_speed), .flags = FIELD_PRECISE, .heading = "GT/s",
	  .help = "of the card's PCIe link as it is now, in GT/s" },
	{ "pcie_width", KIND_UINT, AT(pcie_width), .heading = "LANES",
	  .help = "that link's lanes" },
	{ "parent", KIND_TEXT, AT(parent),
	  .help = "the device of which it is a part, such as a VF" },
	{ "vfs", KIND_UINT, AT(vfs), .help = "how many VFs are switched on" },
	{ "nearest_via", KIND_ENUM, AT(way), .names = NAMES(ways, "unknown"), .heading = "VIA",
	  .help = "what it shares with those: switch, host_bridge, numa_node or system" },
	{ "nearest", KIND_LIST, .get = get_nearest,
	  .help = "the PCI addresses of the nearest GPUs or accelerators" },
};

const struct schema topology_schema = SCHEMA("topo", fields, member_get);

/* The kernel names no netdev for InfiniBand. Those of other partitions add to the name. */
static void find_netdev(struct host *host, struct port *port)
{
	char *names = file_try_text(host, SOURCE_FOLDER, DEVICE_FOLDER "/device/net", port->device);

	for (char *rest = names; rest && *rest;) {
		const char *name = strsep(&rest, "/");

		if ((!*port->netdev || strlen(name) < strlen(port->netdev)) &&
		    file_try_number(host, NETDEVS_FOLDER "%s/dev_port", name) == port->number - 1)
			snprintf(port->netdev, sizeof(port->netdev), "%s", name);
	}
	free(names);
}

static bool seat_is_virtual(const struct seat *seat)
{
	return seat->is_subfunction || seat->function != seat->card;
}

static void take_seat(struct topology *topology, struct row *row)
{
	const struct pci_node *card = row->seat.card;

	row->address = row->seat.function->address;
	row->numa_node = card->numa_node;
	row->pcie_speed = card->current.speed == VALUE_UNKNOWN ? NAN :
								 (double)card->current.speed / 1000;
	row->pcie_width = card->current.width;
	if (!seat_is_virtual(&row->seat))
		row->vfs = file_try_number(topology->tree.host, PCI_FOLDER "/%s/sriov_numvfs",
					   card->address);
	pci_find_gpus(&topology->tree);
}

static int add_row(struct session *session, const struct device *device, u32 number, void *context)
{
	struct topology *topology = context;
	struct row *row;
	struct port port;
	int err;

	if (port_is_representor(session, device, number))
		return 0;
	err = port_read_state(session, device, number, &port);
	row = err ? NULL : array_add(topology->rows, topology->count);
	if (!row)
		return err ?: -ENOMEM;
	port_read_rate(session, &port);
	if (!*port.netdev && device_speaks(device, "ib"))
		find_netdev(session->host, &port);
	*row = (struct row){
		port,
		seat_find(session, &topology->tree, device, port.netdev),
		.parent = span_string(device->attrs, NLDEV_ATTR_PARENT_NAME),
		.numa_node = VALUE_UNKNOWN,
		.rate_bps = port.rate == VALUE_UNKNOWN ? port.rate : port.rate * 8,
		.pcie_width = VALUE_UNKNOWN,
		.vfs = VALUE_UNKNOWN,
		.way = VALUE_UNKNOWN,
		.rate_gbps = port.rate == VALUE_UNKNOWN ? NAN : (double)port.rate * 8 / 1e9,
		.pcie_speed = NAN,
	};
	if (!row->seat.card)
		return 0;
	take_seat(topology, row);
	if (seat_is_virtual(&row->seat) || *row->parent || driver_of(session, device)->is_software)
		return 0;
	return map_put(&topology->owners, (uintptr_t)row->seat.card, (void *)device->name);
}

/* The way in its upper half, and below a switch the hops in its lower. */
static u64 distance(const struct pci_node *card, const struct pci_node *gpu)
{
	const struct pci_node *bridge = pci_common_bridge(card, gpu);

	if (bridge)
		return card->depth + gpu->depth - 2 * bridge->depth;
	/* A virtual machine hangs all on one bus, and tells only the nodes. */
	if (card->numa_node != gpu->numa_node)
		return (u64)WAY_SYSTEM << 32;
	if (!strcmp(card->bus, gpu->bus))
		return (u64)WAY_HOST_BRIDGE << 32;
	return (u64)(card->numa_node == VALUE_UNKNOWN ? WAY_SYSTEM : WAY_NUMA_NODE) << 32;
}

static void find_nearest(const struct pci_tree *tree, struct row *row, struct item *nearest)
{
	u64 least = VALUE_UNKNOWN;

	row->nearest = nearest;
	for (size_t i = 0; i < tree->gpu_count; i++) {
		const u64 this = distance(row->seat.card, tree->gpus[i]);

		if (this > least)
			continue;
		row->nearest_count = this < least ? 0 : row->nearest_count;
		nearest[row->nearest_count++] =
			(struct item){ .kind = KIND_TEXT, .value.text = tree->gpus[i]->address };
		least = this;
		row->way = this >> 32;
	}
}

static int put_rows(struct topology *topology, const struct scope *scope, struct sink *sink)
{
	struct item *nearest = calloc(topology->tree.gpu_count + 1, sizeof(*nearest));
	int err = nearest ? 0 : error_no_memory();

	for (size_t i = 0; i < topology->count && !err; i++) {
		struct row *row = &topology->rows[i];

		if (scope->device && scope->device->index != row->port.device_index)
			continue;
		if (row->seat.card)
			find_nearest(&topology->tree, row, nearest);
		if (seat_is_virtual(&row->seat) && !*row->parent)
			row->parent = map_get(&topology->owners, (uintptr_t)row->seat.card) ?:
					      row->seat.card->address;
		err = sink_put(sink, &topology_schema, row);
	}
	free(nearest);
	return err;
}

/* All are read, since any may be the parent. */
int topology_list(struct session *session, const struct scope *scope, struct sink *sink)
{
	struct topology topology = { { session->host } };
	const int result = for_each_port(session, &(const struct scope){}, add_row, &topology);
	int err = result == -ENODEV || is_refusal(result) ? 0 : result;

	err = err ?: put_rows(&topology, scope, sink);
	pci_tree_free(&topology.tree);
	map_clear(&topology.owners, NULL);
	free(topology.rows);
	return err ?: result;
}
