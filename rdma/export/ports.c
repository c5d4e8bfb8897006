// SPDX-License-Identifier: GPL-2.0-only
/* The series of each port. */
#include <stdio.h>

#include "base/array.h"
#include "port/link.h"
#include "rdma/export/scrape.h"

static const struct metric info = { "rdma_port_info", "A port's netdev, if any; always 1." };
static const struct metric up = { "rdma_port_up", "Whether the port is ACTIVE." };
static const struct metric standard = {
	"rdma_port_standard_total", "InfiniBand's standard counters, in their own names and units."
};
static const struct metric driver = { "rdma_port_driver_total",
				      "The driver's counters, in their own names and units." };
static const struct metric errors = { "rdma_port_errors_total",
				      "Those counters that stand still on a healthy port." };
static const struct metric fatal = { "rdma_port_fatal_errors_total",
				     "Those counters by which a QP or the link failed." };
static const struct metric congestion = { "rdma_port_congestion_total",
					  "Those counters that show congestion." };
static const struct metric full = { "rdma_port_full_counters",
				    "Counters of errors or traffic that stand at their ceiling." };
static const struct metric function = {
	"rdma_port_function_info", "A port's driver, and what kind of function it is; always 1."
};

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
	const enum counter_role role = counter_role(counter);

	if (!is_repeated(port, counter) && !(counter->kind && counter->kind->terms))
		exposition_add(metrics, counter->is_standard ? &standard : &driver, labels,
			       counter->value);
	/* Its rate would be a false zero. */
	if (counter_is_full(counter))
		return;
	if (counter_is_error(counter))
		exposition_add(metrics, &errors, labels, counter->value);
	if (role == COUNTER_FATAL || role == COUNTER_CONGESTION)
		exposition_add(metrics, role == COUNTER_FATAL ? &fatal : &congestion, labels,
			       counter->value);
}

static void add_counters(struct exposition *metrics, const struct port *port,
			 const struct label *labels)
{
	size_t count = 0;

	array_for_each(counter, port->counters, port->counter_count) {
		add_counter(metrics, port, counter, labels);
		count += counter_is_full(counter) && counter_role(counter) != COUNTER_CONGESTION;
	}
	exposition_add(metrics, &full, labels, count || !port->gap ? count : VALUE_UNKNOWN);
}

static void add_function(struct exposition *metrics, const struct link *link,
			 const struct label *labels)
{
	const struct label driver_name = { labels, "driver", link->port.driver->name ?: "" };
	const char *kind = port_function(link->object.session, link->object.device,
					 link->port.number);

	exposition_add(metrics, &function, LABEL(&driver_name, "function", kind ?: ""), 1);
}

static int take_port(struct sink *sink, const struct record *record)
{
	const struct collector *collector = container_of(sink, struct collector, sink);
	struct exposition *metrics = &collector->scrape->metrics;
	const struct port *port = link_port_in_full(record->data);
	char number[sizeof("4294967295")];
	const struct label *labels = LABEL(collector->labels, "port", number);

	snprintf(number, sizeof(number), "%u", port->number);
	exposition_add(metrics, &info, LABEL(labels, "netdev", port->netdev), 1);
	exposition_add(metrics, &up, labels, port->state == PORT_STATE_ACTIVE);
	exposition_add_record(metrics, record, labels);
	add_function(metrics, record->data, labels);
	add_counters(metrics, port, labels);
	if (collector->scrape->with_node_exporter)
		add_node_exporter_port(metrics, port, labels);
	return 0;
}

int collect_ports(struct scrape *scrape, const struct device *device, const struct label *labels)
{
	struct collector collector = { { take_port }, scrape, labels };
	const int err = link_list(scrape->session, &(const struct scope){ device },
				  &collector.sink);

	return err == -ENODEV ? 0 : err;
}
