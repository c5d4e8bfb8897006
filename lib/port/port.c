// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/device.h"
#include "port/link.h"
#include "port/port.h"
#include "sys/file.h"

#define BYTES_PER_GIGABIT 125000000ULL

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

/* A file that begins with a number of @unit bytes per second. */
static u64 parse_rate(const char *text, u64 unit)
{
	char *end;
	const double number = strtod(text, &end);

	return end > text && number >= 0 && number <= UINT32_MAX ? (u64)(number * (double)unit) :
								   VALUE_UNKNOWN;
}

/* sysfs has, for one, "2.5 Gb/sec (1X SDR)", and some rate even for a port that is down. */
void port_read_rate(struct session *session, struct port *port)
{
	char text[64];
	u64 speed;

	file_read(session->host, text, sizeof(text), PORT_FOLDER "/rate", port->device,
		  port->number);
	port->reported_rate = parse_rate(text, BYTES_PER_GIGABIT);
	port->rate = port->state == PORT_STATE_DOWN ? VALUE_UNKNOWN : port->reported_rate;
	/* Older kernels give that rate for any Ethernet link above 40 Gb/s. */
	if (port->rate != 100 * BYTES_PER_GIGABIT || !*port->netdev)
		return;
	file_read_optional(session->host, text, sizeof(text), "/sys/class/net/%s/speed",
			   port->netdev);
	speed = parse_rate(text, BYTES_PER_GIGABIT / 1000);
	if (speed != VALUE_UNKNOWN && speed > 40 * BYTES_PER_GIGABIT)
		port->rate = speed;
}

/* 0 if the port's folder has that file. */
static int probe(const struct session *session, const struct device *device, u32 number,
		 const char *name)
{
	const ssize_t length = file_read_optional(session->host, (char[2]){}, 2, PORT_FOLDER "/%s",
						  device->name, number, name);

	return length < 0 ? (int)length : 0;
}

bool port_lacks_gid_table(const struct session *session, const struct device *device, u32 number)
{
	return probe(session, device, number, "gids/0") == -ENOENT &&
	       !probe(session, device, number, "state");
}

/* The first port is the uplink, which has the function's own counters. */
bool port_is_representor(struct session *session, const struct device *device, u32 number)
{
	return number > 1 && driver_of(session, device)->has_representors &&
	       port_lacks_gid_table(session, device, number);
}

/* In a virtual machine a VF has no physical function in sight, and counts as one. */
const char *port_function(struct session *session, const struct device *device, u32 number)
{
	static const struct {
		const char *file, *function;
	} signs[] = { { "physfn/uevent", "vf" }, { "sfnum", "sf" }, { "uevent", "physical" } };

	if (driver_of(session, device)->is_software)
		return "software";
	if (port_is_representor(session, device, number))
		return "representor";
	array_for_each(sign, signs, ARRAY_SIZE(signs)) {
		const ssize_t length = file_read_optional(session->host, (char[2]){}, 2,
							  DEVICE_FOLDER "/device/%s", device->name,
							  sign->file);

		if (length >= 0)
			return sign->function;
		if (length == -ENOENT)
			continue;
		if (!is_unread((int)length))
			host_note_gap(session->host, "cannot tell what function %s is: %s",
				      device->name, strerror((int)-length));
		break;
	}
	return NULL;
}

static int add_port(struct session *session, const struct device *device, u32 number, void *context)
{
	struct ports *ports = context;
	struct port state, *port;
	int err;

	if (ports->omits_smi && device_is_smi(device))
		return 0;
	err = port_read_state(session, device, number, &state);
	ports->is_partial |= err && err != -ENODEV;
	if (err)
		return err == -ENODEV ? 0 : err;
	port = array_add(ports->list, ports->count);
	if (!port)
		return -ENOMEM;
	*port = state;
	if (!ports->omits_rates)
		port_read_rate(session, port);
	err = port_read_figures(session, device, port);
	if (err != -ENODEV)
		return err ?: port_gap(port);
	free(ports->list[--ports->count].counters);
	return 0;
}

int ports_read(struct session *session, const struct scope *scope, struct ports *ports)
{
	*ports = (struct ports){};
	return for_each_port(session, scope, add_port, ports);
}

int ports_read_for_data(struct session *session, const struct scope *scope, struct ports *ports)
{
	*ports = (struct ports){ .omits_smi = true };
	return for_each_port(session, scope, add_port, ports);
}

int ports_read_counters(struct session *session, const struct scope *scope, struct ports *ports)
{
	*ports = (struct ports){ .omits_rates = true };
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
