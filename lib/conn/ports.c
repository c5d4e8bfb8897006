// SPDX-License-Identifier: GPL-2.0-only
/* A port's counters tell whether its QPs' PSNs can have gone back, or all the way round. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"

static const struct port_tally unknown = { VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN };

struct conn_port *conn_port_find(struct conn_device *device, u32 number)
{
	struct conn_port *port = map_get_or_add(&device->ports, number, sizeof(*port));

	if (port && !port->device)
		*port = (struct conn_port){ device, number, .total = unknown, .rise = unknown };
	return port;
}

/* Errors that stand still prove nothing on a driver that counts no retransmits. */
static struct port_tally tally_of(const struct port *port)
{
	struct port_tally tally = unknown;

	if (port->tx_packets != VALUE_UNKNOWN && port->rx_packets != VALUE_UNKNOWN)
		tally.packets = port->tx_packets + port->rx_packets;
	array_for_each(counter, port->counters, port->counter_count) {
		if (counter->kind && counter_kind_is_retransmit(counter->kind))
			tally.errors = port->errors;
		if (counter->kind && counter_kind_is_rnr_nak(counter->kind))
			add_known(&tally.rnr_naks, counter->value);
	}
	return tally;
}

static u64 rise(u64 before, u64 now)
{
	return now == VALUE_UNKNOWN || now < before ? VALUE_UNKNOWN : now - before;
}

static void take_tally(struct conn_port *port, struct port_tally now)
{
	port->rise = (struct port_tally){ rise(port->total.packets, now.packets),
					  rise(port->total.errors, now.errors),
					  rise(port->total.rnr_naks, now.rnr_naks) };
	port->total = now;
}

/* A wrap takes 2^24 packets that the QPs' PSNs do not account for. A rewind looks like a long step.
 */
static bool may_wrap(const struct conn_port *port)
{
	const u64 packets = port->rise.packets;

	return packets >= PSN_COUNT + (port->psn_steps <= packets ? port->psn_steps : 0);
}

int conn_ports_count(struct conn_device *ours, struct session *session, const struct device *device)
{
	struct conn_port *port;
	struct ports ports;
	int err = ports_read_counters(session, &(const struct scope){ device }, &ports);

	if (is_refusal(err) && err != -EOPNOTSUPP)
		host_note_gap(session->host, "%s", error_reason());
	err = is_refusal(err) ? 0 : err;
	for (size_t i = 0; i < ports.count && !err; i++)
		err = conn_port_find(ours, ports.list[i].number) ? 0 : -ENOMEM;
	map_for_each(port, &ours->ports) {
		const struct port *now = ports_find(&ports, device->index, port->number);

		ours->host->firmware_commands += now ? port_firmware_commands(now) : 0;
		take_tally(port, now ? tally_of(now) : unknown);
		port->fault = now && now->state != PORT_STATE_ACTIVE ? now->state_name : NULL;
		port->may_wrap = may_wrap(port);
		port->psn_steps = 0;
	}
	ports_free(&ports);
	return err;
}

void conn_port_free(void *port)
{
	map_clear(&((struct conn_port *)port)->gids, free);
	free(port);
}
