// SPDX-License-Identifier: GPL-2.0-only
/* The names and units of node_exporter's infiniband collector. */
#include "obj/device.h"
#include "rdma/export/scrape.h"

#define PREFIX "node_infiniband_"

static const struct metric info = { PREFIX "info", "A device's model and firmware; always 1." };
static const struct metric state = { PREFIX "state_id", "As rdma_port_state." };
static const struct metric physical_state = { PREFIX "physical_state_id",
					      "As rdma_port_physical_state." };
static const struct metric link_rate = { PREFIX "rate_bytes_per_second", "The link's speed." };

struct alias {
	const char *counter;
	unsigned int unit;
	struct metric metric;
};

/* clang-format off */
#define ALIAS(counter, unit, name) \
	{ counter, unit, { PREFIX name "_total", "From the standard counter " counter "." } }
/* clang-format on */

static const struct alias aliases[] = {
	ALIAS("VL15_dropped", 1, "vl15_dropped"),
	ALIAS("excessive_buffer_overrun_errors", 1, "excessive_buffer_overrun_errors"),
	ALIAS("link_downed", 1, "link_downed"),
	ALIAS("link_error_recovery", 1, "link_error_recovery"),
	ALIAS("local_link_integrity_errors", 1, "local_link_integrity_errors"),
	ALIAS("multicast_rcv_packets", 1, "multicast_packets_received"),
	ALIAS("multicast_xmit_packets", 1, "multicast_packets_transmitted"),
	ALIAS("port_rcv_constraint_errors", 1, "port_constraint_errors_received"),
	ALIAS("port_rcv_data", 4, "port_data_received_bytes"),
	ALIAS("port_rcv_discards", 1, "port_discards_received"),
	ALIAS("port_rcv_errors", 1, "port_errors_received"),
	ALIAS("port_rcv_packets", 1, "port_packets_received"),
	ALIAS("port_rcv_remote_physical_errors", 1, "port_receive_remote_physical_errors"),
	ALIAS("port_rcv_switch_relay_errors", 1, "port_receive_switch_relay_errors"),
	ALIAS("port_xmit_constraint_errors", 1, "port_constraint_errors_transmitted"),
	ALIAS("port_xmit_data", 4, "port_data_transmitted_bytes"),
	ALIAS("port_xmit_discards", 1, "port_discards_transmitted"),
	ALIAS("port_xmit_packets", 1, "port_packets_transmitted"),
	ALIAS("port_xmit_wait", 1, "port_transmit_wait"),
	ALIAS("symbol_error", 1, "symbol_error"),
	ALIAS("unicast_rcv_packets", 1, "unicast_packets_received"),
	ALIAS("unicast_xmit_packets", 1, "unicast_packets_transmitted"),
};

void add_node_exporter_device(struct scrape *scrape, const struct device *device,
			      const struct label *labels)
{
	struct board board;
	const struct label board_id = { labels, "board_id", board.id };
	const struct label firmware = { &board_id, "firmware_version", device_firmware(device) };

	board_read(scrape->session, device, &board);
	exposition_add(&scrape->metrics, &info, LABEL(&firmware, "hca_type", board.hca_type), 1);
}

static u64 alias_value(const struct alias *alias, const struct port *port)
{
	for (size_t i = 0; i < port->counter_count; i++)
		if (port->counters[i].is_standard &&
		    !strcmp(port->counters[i].name, alias->counter))
			return port->counters[i].value * alias->unit;
	return VALUE_UNKNOWN;
}

void add_node_exporter_port(struct exposition *metrics, const struct port *port,
			    const struct label *labels)
{
	exposition_add(metrics, &state, labels, port->state);
	exposition_add(metrics, &physical_state, labels, port->physical_state);
	exposition_add(metrics, &link_rate, labels, port->reported_rate);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		exposition_add(metrics, &aliases[i].metric, labels, alias_value(&aliases[i], port));
}
