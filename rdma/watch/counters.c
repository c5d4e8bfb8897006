// SPDX-License-Identifier: GPL-2.0-only
/* Bursts of a port's error counters. */
#include "base/array.h"
#include "base/error.h"
#include "rdma/watch/watch.h"

/* Of errors that the transport recovers from, between two looks. */
#define LEAST_BURST 10
/* After a line about a counter. What it gathers meanwhile goes into the next. */
#define QUIET_NS (60 * NS_PER_SECOND)

struct known_counter {
	u64 value;
	u64 base, based_at; /* from where a rise counts */
	u64 quiet_until;
};

static int report_rise(struct watch *watch, const struct known_port *port,
		       const struct counter *counter, const struct known_counter *known)
{
	struct incident rise = incident_on(EVENT_ERRORS_RISING, port->device, port->number,
					   watch->now);

	if (counter_role(counter) == COUNTER_FATAL && port_is_in_use(watch, port))
		rise.level = LEVEL_ERROR;
	incident_explain(&rise, "%s", counter->kind->symptom->meaning);
	return log_put(&watch->log, &rise, "%s on %s/%u rose by %llu in %.1f s", counter->name,
		       port->device, port->number, counter->value - known->base,
		       (double)(watch->now - known->based_at) / NS_PER_SECOND);
}

static int take_counter(struct watch *watch, struct known_port *port, const struct counter *counter,
			struct known_counter *known)
{
	const bool is_fatal = counter_role(counter) == COUNTER_FATAL;
	int err = 0;

	/* It is new, or has been reset. */
	if (!known->based_at || counter->value < known->value)
		*known = (struct known_counter){ counter->value, counter->value, watch->now };
	if (is_fatal && counter->value > known->value) {
		port->last_fatal = counter->kind;
		port->fatal_after = watch->ports_pace.looked_at;
		port->fatal_at = watch->now;
		watch->conns_pace.is_hurried = true;
	}
	known->value = counter->value;
	if (watch->now < known->quiet_until && !watch->trace->is_over)
		return 0;
	/* The counters are everybody's. */
	if (counter->value - known->base >= (is_fatal ? 1 : LEAST_BURST) &&
	    !watch_has_filter(watch)) {
		err = report_rise(watch, port, counter, known);
		known->quiet_until = watch->now + QUIET_NS;
	}
	known->base = counter->value;
	known->based_at = watch->now;
	return err;
}

int port_take_counters(struct watch *watch, struct known_port *known, const struct port *port)
{
	int err = 0;

	array_for_each(counter, port->counters, port->counter_count) {
		struct known_counter *earlier;

		if (err || !counter_is_error(counter) || counter->value == VALUE_UNKNOWN)
			continue;
		earlier = map_get_or_add(&known->counters, (uintptr_t)counter->kind,
					 sizeof(*earlier));
		err = earlier ? take_counter(watch, known, counter, earlier) : -ENOMEM;
	}
	return err;
}
