// SPDX-License-Identifier: GPL-2.0-only
/* Devices as they come and go, and ports as they go down and up. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/watch/watch.h"

struct known_device {
	char name[DEVICE_NAME_SIZE];
	u64 seen_at;
};

static int meet_device(struct watch *watch, u32 index, const char *name, u64 time_ns)
{
	struct known_device *device = map_get_or_add(&watch->devices, index, sizeof(*device));
	struct incident change = incident_on(EVENT_DEVICE_ADDED, name, 0, time_ns);
	int err = 0;

	if (!device)
		return -ENOMEM;
	if (!*device->name && watch->has_devices) {
		watch->ports_pace.is_hurried = watch->gids_pace.is_hurried = true;
		err = log_put(&watch->log, &change, "%s has been added", name);
	} else if (*device->name && strcmp(device->name, name) != 0) {
		change.event = EVENT_DEVICE_RENAMED;
		err = log_put(&watch->log, &change, "%s is now called %s", device->name, name);
	}
	memcpy(device->name, change.device, sizeof(device->name));
	device->seen_at = time_ns;
	return err;
}

int watch_find_device(struct watch *watch, const struct traced_device *device, u64 time_ns)
{
	/* Events come from the devices of all namespaces, and looks show only ours. */
	if (device->index == NO_NUMBER || map_get(&watch->devices, device->index) ||
	    !history_find(&watch->trace->devices, device, time_ns))
		return 0;
	return meet_device(watch, device->index, device->name, time_ns);
}

static bool device_has_gone(const void *device, const void *watch)
{
	return ((const struct known_device *)device)->seen_at != ((const struct watch *)watch)->now;
}

static bool port_has_gone(const void *port, const void *watch)
{
	return !map_get(&((const struct watch *)watch)->devices,
			((const struct known_port *)port)->device_index);
}

static int take_devices(struct watch *watch)
{
	const struct session *session = watch->session;
	const struct known_device *known;
	int err = 0;

	array_for_each(device, session->devices, session->device_count)
		err = err ?: meet_device(watch, device->index, device->name, watch->now);
	map_for_each(known, &watch->devices) {
		struct incident change = incident_on(EVENT_DEVICE_REMOVED, known->name, 0,
						     watch->now);

		if (!err && device_has_gone(known, watch))
			err = log_put(&watch->log, &change, "%s is gone", known->name);
	}
	map_prune(&watch->devices, device_has_gone, watch, free);
	map_prune(&watch->ports, port_has_gone, watch, known_port_free);
	watch->has_devices = true;
	return err;
}

bool port_is_in_use(const struct watch *watch, const struct known_port *port)
{
	const struct holder *holder;

	map_for_each(holder, &watch->holders)
		if (!holder->ended_at &&
		    map_get(&holder->ports, port_key(port->device_index, port->number)))
			return true;
	return false;
}

static int take_fault(struct watch *watch, struct known_port *port, const char *fault, u64 time_ns)
{
	struct incident change = incident_on(fault ? EVENT_PORT_DOWN : EVENT_PORT_UP, port->device,
					     port->number, time_ns);
	const bool has_changed = !fault != !port->fault;

	port->fault = fault;
	port->last_fault = fault ?: port->last_fault;
	/* A look may have come before the event. */
	if (fault)
		port->down_at = has_changed ? time_ns : min_u64(port->down_at, time_ns);
	else if (has_changed)
		port->up_at = time_ns;
	if (!has_changed)
		return 0;
	if (!fault)
		return log_put(&watch->log, &change, "%s/%u is ACTIVE", port->device, port->number);
	/* The port of a VF goes down whenever it is handed to a container. */
	change.level = port_is_in_use(watch, port) ? LEVEL_ERROR : LEVEL_WARNING;
	return log_put(&watch->log, &change, "%s/%u is %s", port->device, port->number, fault) ?:
		       qps_report_cut_off(watch, port, time_ns);
}

static int take_state(struct watch *watch, struct known_port *known, const struct port *port)
{
	const char *fault = port->state == PORT_STATE_ACTIVE ? NULL : port->state_name;

	if (port->state == VALUE_UNKNOWN)
		return 0;
	/* One that is down when first seen may be a spare. */
	if (!known->has_state)
		known->fault = fault;
	known->has_state = true;
	return take_fault(watch, known, fault, watch->now);
}

static struct known_port *meet_port(struct watch *watch, const char *device, u32 device_index,
				    u32 number)
{
	struct known_port *known = map_get_or_add(&watch->ports, port_key(device_index, number),
						  sizeof(*known));

	if (!known)
		return NULL;
	snprintf(known->device, sizeof(known->device), "%s", device);
	known->device_index = device_index;
	known->number = number;
	return known;
}

static bool is_hooked(const struct watch *watch, const struct driver *driver)
{
	const char *name = driver && driver->name ? driver->name : "";

	return (!strcmp(name, "sim") && watch_has_hook(watch, "sim_failure")) ||
	       (!strcmp(name, "rxe") && watch_has_hook(watch, "rxe_failure"));
}

static int take_port(struct watch *watch, const struct port *port)
{
	struct known_port *known = meet_port(watch, port->device, port->device_index, port->number);

	if (!known)
		return -ENOMEM;
	known->tells_failures = is_hooked(watch, port->driver);
	return take_state(watch, known, port) ?: port_take_counters(watch, known, port);
}

int port_take_event(struct watch *watch, const struct traced_device *device, u32 number,
		    bool is_active, u64 time_ns)
{
	struct known_port *known = meet_port(watch, device->name, device->index, number);

	if (!known)
		return -ENOMEM;
	/* A new port comes up as a matter of course, but one that goes down has been up. */
	known->has_state = true;
	return take_fault(watch, known, is_active ? NULL : "DOWN", time_ns);
}

int look_at_ports(struct watch *watch, u64 *firmware_commands)
{
	int gap, err = session_load_devices(watch->session) ?: take_devices(watch);
	struct ports ports;

	if (err)
		return err;
	gap = ports_read(watch->session, &(const struct scope){}, &ports);
	array_for_each(port, ports.list, ports.count) {
		*firmware_commands += port_firmware_commands(port);
		err = err ?: take_port(watch, port);
	}
	ports_free(&ports);
	return err ?: gap;
}

void known_port_free(void *data)
{
	struct known_port *port = data;

	map_clear(&port->counters, free);
	map_clear(&port->gids, free);
	map_clear(&port->addresses, NULL);
	free(port);
}
