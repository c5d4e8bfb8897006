/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's state and all its counters at one moment, as plain data. */
#ifndef PORT_PORT_H
#define PORT_PORT_H

#include <net/if.h>

#include "obj/driver.h"
#include "obj/object.h"

#define PORT_STATE_DOWN 1
#define PORT_STATE_INIT 2
#define PORT_STATE_ACTIVE 4
#define COUNTER_NAME_SIZE 64

struct counter {
	char name[COUNTER_NAME_SIZE];
	u64 value;
	bool is_standard;		 /* from counters/ in sysfs; otherwise the driver's own */
	const struct counter_kind *kind; /* NULL if it has no role, or an earlier one has it */
};

struct port {
	char device[DEVICE_NAME_SIZE];
	u32 device_index, number;
	u64 state, physical_state;
	const char *state_name, *physical_state_name;
	bool has_lost_manager; /* the subnet manager's LID is its own, but none runs on it */
	char netdev[IFNAMSIZ]; /* empty if it has none in this namespace */

	/* From port_read_figures(). Each is VALUE_UNKNOWN unless all its counters are known. */
	const struct driver *driver;
	bool is_representor; /* it has no counters of its own */
	struct counter *counters;
	size_t counter_count;
	u64 tx_bytes, rx_bytes, tx_packets, rx_packets, errors, fatal_errors, congestion;
	int gap; /* a refusal, if counters are missing that the port should have */
	char gap_reason[2 * DEVICE_NAME_SIZE + 128];
	unsigned int refusals[2]; /* of standard counters: those of errors, and of traffic */

	/* From port_read_rate(), in bytes per second or VALUE_UNKNOWN */
	u64 rate, reported_rate;
};

struct ports {
	struct port *list;
	size_t count;
	bool omits_rates, omits_smi;
	bool is_partial; /* a port is missing, and not only some of its counters */
};

/* A port's folder in sysfs, given the device's name and the port. */
#define PORT_FOLDER DEVICE_FOLDER "/ports/%u"

/* Without its counters. */
int port_read_state(struct session *session, const struct device *device, u32 number,
		    struct port *port);
void port_read_rate(struct session *session, struct port *port);
/* Does sysfs show the port, but not even an empty slot for a GID? */
bool port_lacks_gid_table(const struct session *session, const struct device *device, u32 number);
bool port_is_representor(struct session *session, const struct device *device, u32 number);
/* "physical", "vf", "sf", "representor" or "software"; NULL if sysfs does not tell. */
const char *port_function(struct session *session, const struct device *device, u32 number);

/*
 * State, rate and figures of each port in @scope. A port that is left out is a
 * refusal, and so is a gap in its counters. Free @ports even after a failure.
 */
int ports_read(struct session *session, const struct scope *scope, struct ports *ports);
/* The same without the ports of SMI devices. */
int ports_read_for_data(struct session *session, const struct scope *scope, struct ports *ports);
/* The same as the first without the rates, for which a NIC asks its firmware. */
int ports_read_counters(struct session *session, const struct scope *scope, struct ports *ports);
const struct port *ports_find(const struct ports *ports, u32 device_index, u32 number);
void ports_free(struct ports *ports);

/* figures.c */
/* Add the counters that have a role, and the figures, to a port that has its state. */
int port_read_figures(struct session *session, const struct device *device, struct port *port);
/* After that, add the remaining standard counters. Each may cost a firmware command. */
int port_read_other_counters(struct session *session, const struct device *device,
			     struct port *port);
/* Those two leave a refusal in the port. This fails with it: -EOPNOTSUPP if it is lasting. */
int port_gap(const struct port *port);

/* About so many were needed for its counters. */
u64 port_firmware_commands(const struct port *port);
/* VALUE_UNKNOWN if it has no such counter. */
u64 port_counter(const struct port *port, const char *name);
/* Is it one of those that stand still on a healthy port, and add up to @port->errors? */
bool counter_is_error(const struct counter *counter);

static inline enum counter_role counter_role(const struct counter *counter)
{
	return counter->kind ? counter->kind->role : COUNTER_NONE;
}

/* It has stopped, and says nothing of what happens now. */
static inline bool counter_is_full(const struct counter *counter)
{
	return counter->kind && counter->kind->ceiling && counter->value == counter->kind->ceiling;
}

#endif
