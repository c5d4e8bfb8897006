// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "port/link.h"
#include "port/port.h"
#include "port/port_counters.h"
#include "sys/file.h"

/* The standard data counters count four bytes as one. */
#define WORD_BYTES 4
#define BYTES_PER_GIGABIT 125000000

struct reader {
	struct sink sink;
	struct port *port;
};

static int take_link(struct sink *sink, const struct record *record)
{
	const struct link *link = record->data;

	*container_of(sink, struct reader, sink)->port = link->port;
	return 0;
}

int port_read_state(struct session *session, const struct device *device, u32 number,
		    struct port *port)
{
	struct reader reader = { { take_link }, port };

	return link_list(session, &(const struct scope){ device, number }, &reader.sink);
}

static int add_counter(struct port *port, const char *name, u64 value, bool is_standard)
{
	struct counter *counter = array_add(port->counters, port->counter_count);

	if (!counter)
		return -ENOMEM;
	snprintf(counter->name, sizeof(counter->name), "%.*s", COUNTER_NAME_SIZE - 1, name);
	counter->value = value;
	counter->is_standard = is_standard;
	return 0;
}

static int take_counters(struct sink *sink, const struct record *record)
{
	struct port *port = container_of(sink, struct reader, sink)->port;
	const struct value counters = record_attr(record, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	int err = 0;

	for (size_t i = 0; i < counters.count && !err; i++)
		err = add_counter(port, counters.items[i].name, counters.items[i].value.num, false);
	return err;
}

/* One may read "N/A (no PMA)" or fail, and in a pod the folder may be missing. */
static int read_standard_counters(const struct session *session, struct port *port)
{
	char *names = file_text(session->host, SOURCE_FOLDER, PORT_FOLDER "/counters", port->device,
				port->number);
	char text[32], *end;
	int err = 0;

	for (char *rest = names; rest && *rest && !err;) {
		const char *name = strsep(&rest, "/");
		u64 value;

		if (file_read(session->host, text, sizeof(text), PORT_FOLDER "/counters/%s",
			      port->device, port->number, name) <= 0)
			continue;
		value = strtoull(text, &end, 10);
		if (!*end)
			err = add_counter(port, name, value, true);
	}
	free(names);
	return err;
}

u64 port_counter(const struct port *port, const char *name)
{
	for (size_t i = 0; i < port->counter_count; i++)
		if (!strcmp(port->counters[i].name, name))
			return port->counters[i].value;
	return VALUE_UNKNOWN;
}

const struct error_counter *port_error_kind(const struct port *port, const struct counter *counter)
{
	const struct error_counter *kind = error_counter_find(counter->name);

	for (const struct counter *earlier = port->counters; kind && earlier < counter; earlier++)
		if (!strcmp(earlier->name, counter->name))
			return NULL;
	return kind;
}

bool port_counts_as_error(const struct port *port, const struct counter *counter)
{
	const struct error_counter *kind = port_error_kind(port, counter);

	return kind && !kind->is_routine;
}

/* The drivers' own counters are exact. */
static u64 traffic(const struct port *port, const char *own, const char *rxe, const char *standard,
		   u64 unit)
{
	const u64 exact = min_u64(port_counter(port, own), port_counter(port, rxe));
	const u64 units = port_counter(port, standard);

	return exact != VALUE_UNKNOWN || units == VALUE_UNKNOWN ? exact : units * unit;
}

static void sum_up(struct port *port)
{
	port->tx_bytes = traffic(port, "tx_bytes", "sent_bytes", "port_xmit_data", WORD_BYTES);
	port->rx_bytes = traffic(port, "rx_bytes", "rcvd_bytes", "port_rcv_data", WORD_BYTES);
	port->tx_packets = traffic(port, "tx_pkts", "sent_pkts", "port_xmit_packets", 1);
	port->rx_packets = traffic(port, "rx_pkts", "rcvd_pkts", "port_rcv_packets", 1);
	port->errors = VALUE_UNKNOWN;
	array_for_each(counter, port->counters, port->counter_count)
		if (port_counts_as_error(port, counter))
			add_known(&port->errors, counter->value);
}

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

int port_read_figures(struct session *session, const struct device *device, struct port *port)
{
	const struct scope scope = { device, port->number };
	struct reader reader = { { take_counters }, port };
	int err = port_counters_list(session, &scope, &reader.sink);

	if (err != -ENOMEM)
		err = read_standard_counters(session, port);
	port->driver = driver_of(session, device);
	sum_up(port);
	port->rate = read_rate(session, port);
	return err;
}

static int add_port(struct session *session, const struct device *device, u32 number, void *context)
{
	struct ports *ports = context;
	struct port state, *port;
	const int err = port_read_state(session, device, number, &state);

	if (err)
		return err == -ENODEV ? 0 : err;
	port = array_add(ports->list, ports->count);
	if (!port)
		return -ENOMEM;
	*port = state;
	return port_read_figures(session, device, port);
}

int ports_read(struct session *session, const struct scope *scope, struct ports *ports)
{
	*ports = (struct ports){};
	return for_each_port(session, scope, add_port, ports);
}

const struct port *ports_find(const struct ports *ports, u32 device_index, u32 number)
{
	for (size_t i = 0; i < ports->count; i++)
		if (ports->list[i].device_index == device_index && ports->list[i].number == number)
			return &ports->list[i];
	return NULL;
}

void ports_free(struct ports *ports)
{
	while (ports->count)
		free(ports->list[--ports->count].counters);
	free(ports->list);
	ports->list = NULL;
}
