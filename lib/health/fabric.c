// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the settings by which a port meets its fabric. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "lib/health/gather.h"
#include "sys/file.h"

#define PKEY_FULL 0x8000
#define MAX_PKEYS 1024

static void add_pkey(struct pkeys *pkeys, u64 key)
{
	const size_t length = strlen(pkeys->text);

	snprintf(pkeys->text + length, sizeof(pkeys->text) - length, "%s0x%04llx",
		 length ? "," : "", key);
	pkeys->has_full |= key & PKEY_FULL;
	pkeys->count++;
}

/* Each entry costs a firmware command, so an empty one ends a table that is of use. */
static void read_pkeys(struct host *host, struct port_facts *port)
{
	const size_t earlier_gaps = host->gap_count;
	struct pkeys *pkeys = &port->pkeys;
	unsigned int index;

	for (index = 0; index < MAX_PKEYS; index++) {
		const u64 key = file_try_number(host, PORT_FOLDER "/pkeys/%u", port->now->device,
						port->now->number, index);

		if (key == VALUE_UNKNOWN || (!(key & ~PKEY_FULL) && pkeys->has_full))
			break;
		if (key & ~PKEY_FULL)
			add_pkey(pkeys, key);
		if (!index)
			pkeys->is_first_full = pkeys->has_full;
	}
	pkeys->is_known = index && host->gap_count == earlier_gaps;
}

/* OFED's file has "Global tclass=106" once that is set. */
static u64 read_forced_tos(struct host *host, const struct port *port)
{
	char *text = file_try_text(host, SOURCE_FILE, DEVICE_FOLDER "/tc/%u/traffic_class",
				   port->device, port->number);
	const char *value = file_find_setting(text, "Global tclass");
	const u64 tos = value ? strtoul(value, NULL, 10) : VALUE_UNKNOWN;

	free(text);
	return tos;
}

static void read_roce(struct host *host, struct port_facts *port)
{
	const struct port *now = port->now;

	dcb_read(host, now->netdev, &port->dcb);
	port->forced_tos = read_forced_tos(host, now);
	port->default_tos =
		file_try_number(host, "/sys/kernel/config/rdma_cm/%s/ports/%u/default_roce_tos",
				now->device, now->number);
}

/* A VF shares its settings with its physical function, and cannot tell them. */
int gather_fabric(struct session *session, const struct scope *scope, struct facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++) {
		struct port_facts *port = &facts->ports[i];
		const struct device_facts *device = port->device;

		if (!port_is_active(port) || port->now->is_representor)
			continue;
		if (device->is_infiniband)
			read_pkeys(session->host, port);
		if (device->is_roce && *port->now->netdev && !device->is_virtual &&
		    !device->driver->is_software)
			read_roce(session->host, port);
	}
	facts->uptime_seconds = file_try_number(session->host, "/proc/uptime");
	return 0;
}

/* The larger of the netdev's own and that for all counts. */
static u64 read_setting(struct host *host, const struct netdev *netdev, const char *name)
{
	return max_u64(file_try_number(host, "/proc/sys/net/ipv4/conf/all/%s", name),
		       file_try_number(host, "/proc/sys/net/ipv4/conf/%s/%s", netdev->name, name));
}

/* A netdev in a VRF has routes of its own. */
static bool answers_arp(const struct address_facts *address)
{
	return IN6_IS_ADDR_V4MAPPED(&address->address->address) && !address->netdev->master &&
	       address->netdev->is_running && address->address->prefix_length >= IPV4_MAPPED_BITS &&
	       address->address->prefix_length < 8 * sizeof(struct in6_addr);
}

bool addresses_share_subnet(const struct address_facts *a, const struct address_facts *b)
{
	return a->address->prefix_length == b->address->prefix_length &&
	       address_has_prefix(&a->address->address, &b->address->address,
				  a->address->prefix_length) &&
	       answers_arp(a) && answers_arp(b);
}

int facts_need_routing(struct session *session, struct facts *facts)
{
	int err = 0;

	if (!facts->has_routing)
		err = routing_read(session->host, &facts->gid_tables.netdevs, &facts->routing);
	facts->has_routing = !err;
	if (err) {
		routing_free(&facts->routing);
		facts->routing = (struct routing){};
	}
	return err;
}

int gather_routes(struct session *session, const struct scope *scope, struct facts *facts)
{
	bool has_any = false;

	for (size_t i = 0; i < facts->address_count; i++) {
		struct address_facts *ours = &facts->addresses[i];

		array_for_each(other, facts->addresses, facts->address_count)
			ours->shares_subnet |= other->port != ours->port &&
					       addresses_share_subnet(ours, other);
		if (!ours->shares_subnet)
			continue;
		has_any = true;
		ours->arp_ignore = read_setting(session->host, ours->netdev, "arp_ignore");
		ours->arp_filter = read_setting(session->host, ours->netdev, "arp_filter");
		ours->rp_filter = read_setting(session->host, ours->netdev, "rp_filter");
	}
	return has_any ? facts_need_routing(session, facts) : 0;
}
