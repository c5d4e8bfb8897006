// SPDX-License-Identifier: GPL-2.0-only
/* The series of each port. */
#include <stdio.h>
#include <stdlib.h>

#include "rdma/export/scrape.h"
#include "sys/file.h"

#define BYTES_PER_GIGABIT 125000000

static const struct metric info = { "rdma_port_info", "A port's netdev, if any; always 1." };
static const struct metric up = { "rdma_port_up", "Whether the port is ACTIVE." };
static const struct metric state = {
	"rdma_port_state", "Logical state: 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER."
};
static const struct metric physical_state = {
	"rdma_port_physical_state",
	"Physical state: 1 SLEEP, 2 POLLING, 3 DISABLED, 4 training, 5 LINK_UP, 6 recovering."
};
static const struct metric link_rate = { "rdma_port_rate_bytes_per_second", "The link's speed." };
static const struct metric tx_bytes = { "rdma_port_transmit_bytes_total", "Bytes sent." };
static const struct metric rx_bytes = { "rdma_port_receive_bytes_total", "Bytes received." };
static const struct metric tx_packets = { "rdma_port_transmit_packets_total", "Packets sent." };
static const struct metric rx_packets = { "rdma_port_receive_packets_total", "Packets received." };
static const struct metric standard = {
	"rdma_port_standard_total", "InfiniBand's standard counters, in their own names and units."
};
static const struct metric driver = { "rdma_port_driver_total",
				      "The driver's counters, in their own names and units." };
static const struct metric errors = { "rdma_port_errors_total",
				      "Those counters that stand still on a healthy port." };

/* sysfs has, for one, "2.5 Gb/sec (1X SDR)". */
static u64 read_rate(const struct session *session, const struct port *port)
{
	char text[64], *end;
	double gigabits;

	file_read(session->host, text, sizeof(text), PORT_FOLDER "/rate", port->device,
		  port->number);
	gigabits = strtod(text, &end);
	if (end > text && gigabits >= 0 && gigabits <= UINT32_MAX)
		return (u64)(gigabits * BYTES_PER_GIGABIT);
	return VALUE_UNKNOWN;
}

/* Two series with the same labels would be refused. */
static bool is_repeated(const struct port *port, const struct counter *counter)
{
	for (const struct counter *other = port->counters; other < counter; other++)
		if (other->is_standard == counter->is_standard &&
		    !strcmp(other->name, counter->name))
			return true;
	return false;
}

static void add_counter(struct exposition *metrics, const struct port *port,
			const struct counter *counter, const struct label *port_labels)
{
	const struct label *labels = LABEL(port_labels, "counter", counter->name);
	const struct error_counter *kind = port_error_kind(port, counter);

	if (!is_repeated(port, counter))
		exposition_add(metrics, counter->is_standard ? &standard : &driver, labels,
			       counter->value);
	if (kind && !kind->is_routine)
		exposition_add(metrics, &errors, labels, counter->value);
}

static void add_port(struct scrape *scrape, const struct port *port, const struct label *device)
{
	const u64 rate = read_rate(scrape->session, port);
	struct exposition *metrics = &scrape->metrics;
	char number[sizeof("4294967295")];
	const struct label *labels = LABEL(device, "port", number);

	snprintf(number, sizeof(number), "%u", port->number);
	exposition_add(metrics, &info, LABEL(labels, "netdev", port->netdev), 1);
	exposition_add(metrics, &up, labels, port->state == PORT_STATE_ACTIVE);
	exposition_add(metrics, &state, labels, port->state);
	exposition_add(metrics, &physical_state, labels, port->physical_state);
	exposition_add(metrics, &link_rate, labels, rate);
	exposition_add(metrics, &tx_bytes, labels, port->tx_bytes);
	exposition_add(metrics, &rx_bytes, labels, port->rx_bytes);
	exposition_add(metrics, &tx_packets, labels, port->tx_packets);
	exposition_add(metrics, &rx_packets, labels, port->rx_packets);
	for (size_t i = 0; i < port->counter_count; i++)
		add_counter(metrics, port, &port->counters[i], labels);
	if (scrape->with_node_exporter)
		add_node_exporter_port(scrape, port, rate, labels);
}

int collect_ports(struct scrape *scrape, const struct device *device, const struct label *labels)
{
	struct ports ports;
	const int err = ports_read(scrape->session, &(const struct scope){ device }, &ports);

	for (size_t i = 0; i < ports.count; i++)
		add_port(scrape, &ports.list[i], labels);
	ports_free(&ports);
	return err;
}
