/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's state and all its counters at one moment, as plain data. */
#ifndef PORT_PORT_H
#define PORT_PORT_H

#include <net/if.h>

#include "obj/driver.h"
#include "obj/object.h"
#include "port/error_counters.h"

#define PORT_STATE_ACTIVE 4
#define COUNTER_NAME_SIZE 64

struct counter {
	char name[COUNTER_NAME_SIZE];
	u64 value;
	bool is_standard; /* from counters/ in sysfs; otherwise the driver's own */
};

struct port {
	char device[DEVICE_NAME_SIZE];
	u32 device_index, number;
	u64 state, physical_state;
	const char *state_name, *physical_state_name;
	char netdev[IFNAMSIZ]; /* empty if it has none in this namespace */

	const struct driver *driver;
	struct counter *counters;
	size_t counter_count;
	/* From whichever counters the driver has; VALUE_UNKNOWN if none. */
	u64 tx_bytes, rx_bytes, tx_packets, rx_packets, errors;
	u64 rate; /* in bytes per second, or VALUE_UNKNOWN */
};

struct ports {
	struct port *list;
	size_t count;
};

/* A port's folder in sysfs, given the device's name and the port. */
#define PORT_FOLDER DEVICE_FOLDER "/ports/%u"

/* Without its counters. */
int port_read_state(struct session *session, const struct device *device, u32 number,
		    struct port *port);
/* Add the counters and the figures to a port that has its state. */
int port_read_figures(struct session *session, const struct device *device, struct port *port);
/*
 * State and counters of each port in @scope. A counter that cannot be read is
 * left out. So is a port, which is a refusal. Free @ports even after a failure.
 */
int ports_read(struct session *session, const struct scope *scope, struct ports *ports);
const struct port *ports_find(const struct ports *ports, u32 device_index, u32 number);
void ports_free(struct ports *ports);

/* VALUE_UNKNOWN if it has no such counter. */
u64 port_counter(const struct port *port, const char *name);

/* As error_counter_find(), but once for a name that is both the driver's and a standard one. */
const struct error_counter *port_error_kind(const struct port *port, const struct counter *counter);
/* Is it one of those that stand still on a healthy port, and add up to @port->errors? */
bool port_counts_as_error(const struct port *port, const struct counter *counter);

#endif
