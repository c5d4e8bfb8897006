// SPDX-License-Identifier: GPL-2.0-only
/* Reads a port's counters, and adds them up by their roles. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "port/port.h"
#include "port/port_counters.h"
#include "sys/file.h"

/* What the standard data counters count as one. */
#define WORD_BYTES 4
#define FLIT_BYTES 8
/* One refusal may be that of a single counter. */
#define MAX_REFUSALS 2
#define OWN_COUNTER_GROUPS 3
#define FOLDER_SIZE (sizeof(PORT_FOLDER "/hw_counters") + DEVICE_NAME_SIZE + sizeof("4294967295"))

struct reader {
	struct sink sink;
	struct port *port;
};

/* A failure outweighs a lasting lack; otherwise the first reason stays. */
__printf(3, 4) static void note_gap(struct port *port, int code, const char *format, ...)
{
	va_list args;

	if (port->gap == -EREMOTEIO || port->gap == -code)
		return;
	port->gap = -code;
	va_start(args, format);
	vsnprintf(port->gap_reason, sizeof(port->gap_reason), format, args);
	va_end(args);
}

static void note_unread(struct port *port, int err)
{
	note_gap(port, EREMOTEIO, "cannot read the counters of %s/%u in /sys: %s", port->device,
		 port->number, file_failure(err));
}

int port_gap(const struct port *port)
{
	return port->gap ? error_set(-port->gap, "%s", port->gap_reason) : 0;
}

/* The driver's own come in a few groups, and the standard ones each by itself. */
u64 port_firmware_commands(const struct port *port)
{
	u64 count = OWN_COUNTER_GROUPS;

	array_for_each(counter, port->counters, port->counter_count)
		count += counter->is_standard;
	return port->driver->asks_firmware && port->counter_count ? count : 0;
}

u64 port_counter(const struct port *port, const char *name)
{
	array_for_each(counter, port->counters, port->counter_count)
		if (!strcmp(counter->name, name))
			return counter->value;
	return VALUE_UNKNOWN;
}

bool counter_is_error(const struct counter *counter)
{
	const enum counter_role role = counter_role(counter);

	return (role == COUNTER_FATAL || role == COUNTER_RECOVERED) &&
	       !counter->kind->symptom->is_routine;
}

static bool has_own(const struct port *port, enum counter_role role)
{
	array_for_each(counter, port->counters, port->counter_count)
		if (!counter->is_standard && counter_role(counter) == role)
			return true;
	return false;
}

/* The driver's own counters of traffic are exact, so they stand in for the standard ones. */
static const struct counter_kind *kind_of(const struct port *port, const char *name,
					  bool is_standard)
{
	const struct counter_kind *kind = is_standard ? counter_kind_find(standard_counters, name) :
							driver_counter(port->driver, name);

	if (!kind || kind->is_optional || port_counter(port, name) != VALUE_UNKNOWN)
		return NULL;
	if (is_standard && (port->driver->standard == STANDARD_NEEDLESS ||
			    (!kind->symptom && has_own(port, kind->role))))
		return NULL;
	return kind;
}

static int add_counter(struct port *port, const char *name, u64 value, bool is_standard)
{
	const struct counter_kind *kind = kind_of(port, name, is_standard);
	struct counter *counter = array_add(port->counters, port->counter_count);

	if (!counter)
		return -ENOMEM;
	*counter = (struct counter){ .value = value, .is_standard = is_standard, .kind = kind };
	snprintf(counter->name, sizeof(counter->name), "%.*s", COUNTER_NAME_SIZE - 1, name);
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

/* The first two terms must be there. */
static int derive(struct port *port, const struct counter_kind *kind)
{
	u64 rest = port_counter(port, kind->terms[0]);

	if (rest == VALUE_UNKNOWN || port_counter(port, kind->terms[1]) == VALUE_UNKNOWN)
		return 0;
	for (const char *const *term = kind->terms + 1; *term; term++)
		if (port_counter(port, *term) != VALUE_UNKNOWN)
			rest -= min_u64(rest, port_counter(port, *term));
	return add_counter(port, kind->name, rest, false);
}

static bool has_file(const struct session *session, const struct port *port, const char *name)
{
	return file_read_optional(session->host, (char[2]){}, 2, PORT_FOLDER "/%s", port->device,
				  port->number, name) >= 0;
}

/* The kernel gives one answer for a port without counters and for a driver that failed. */
static int read_own(struct session *session, const struct device *device, struct port *port)
{
	struct reader reader = { { take_counters }, port };
	int err = port_counters_list(session, &(const struct scope){ device, port->number },
				     &reader.sink);

	if (err == -EOPNOTSUPP && has_file(session, port, "hw_counters/lifespan"))
		note_gap(port, EREMOTEIO, "the driver failed to read the counters of %s/%u",
			 port->device, port->number);
	else if (err == -EREMOTEIO)
		note_gap(port, EREMOTEIO, "%s", error_reason());
	if (err)
		return is_refusal(err) ? 0 : err;
	if (port->counter_count && !port->driver->name && !port->driver->counters[0])
		note_gap(port, EOPNOTSUPP,
			 "the driver of %s is unknown, and so is what its own counters mean",
			 port->device);
	for (const struct counter_kind *kind = port->driver->counters[0];
	     kind && kind->name && !err; kind++)
		err = kind->terms ? derive(port, kind) : 0;
	return err;
}

/* Older kernels have "N/A (no PMA)" where newer ones fail. */
static int read_counter(const struct session *session, const char *folder, const char *name,
			u64 *value)
{
	char text[32], *end;
	const ssize_t length = file_read_optional(session->host, text, sizeof(text), "%s/%s",
						  folder, name);

	*value = strtoull(text, &end, 10);
	if (length < 0)
		return (int)length;
	return starts_with(text, "N/A") ? -EINVAL : end == text || *end ? -EBADMSG : 0;
}

/* sysfs has none in another network namespace that shares the device. */
static void note_missing(const struct session *session, struct port *port, const char *what,
			 int err)
{
	const ssize_t probe = err != -ENOENT ? err :
					       file_read_optional(session->host, (char[2]){}, 2,
								  PORT_FOLDER "/link_layer",
								  port->device, port->number);

	if (probe >= 0)
		note_gap(port, EOPNOTSUPP,
			 "the %s of %s/%u are only in the host's network namespace", what,
			 port->device, port->number);
	else
		note_unread(port, is_unread((int)probe) ? err : (int)probe);
}

/* They go to the first port, so that the ports add up. */
static int read_device_counters(const struct session *session, struct port *port)
{
	char folder[FOLDER_SIZE];
	u64 value;

	snprintf(folder, sizeof(folder), DEVICE_FOLDER "/hw_counters", port->device);
	for (const struct counter_kind *kind = port->driver->counters[0];
	     port->number == 1 && kind->name; kind++) {
		const int err = read_counter(session, folder, kind->name, &value);

		if (err) {
			port->counter_count = 0;
			note_missing(session, port, "counters", err);
			break;
		}
		if (add_counter(port, kind->name, value, false))
			return -ENOMEM;
	}
	return 0;
}

/* The kernel asks the device for these in one way, and for the rest in another. */
static bool is_of_traffic(const char *name)
{
	return strstr(name, "_data") || strstr(name, "_packets");
}

static bool has_standard(const struct port *port, bool of_traffic, const char *name)
{
	array_for_each(counter, port->counters, port->counter_count)
		if (counter->is_standard && is_of_traffic(counter->name) == of_traffic &&
		    (!name || !strcmp(counter->name, name)))
			return true;
	return false;
}

/* The kernel may log each try of a function that is not allowed to read a group. */
static int read_standard_file(const struct session *session, struct port *port, const char *folder,
			      const char *name)
{
	const bool group = is_of_traffic(name);
	u64 value;
	int err;

	if (has_standard(port, group, name) ||
	    (port->refusals[group] >= MAX_REFUSALS && !has_standard(port, group, NULL)))
		return 0;
	err = read_counter(session, folder, name, &value);
	if (err == -EINVAL || err == -ENOSYS)
		port->refusals[group]++;
	else if (err)
		note_unread(port, err);
	return err ? 0 : add_counter(port, name, value, true);
}

/* A VF or an SF has no link of its own, so it lacks nothing without the link's counters. */
static void note_refusals(struct session *session, const struct device *device, struct port *port)
{
	const char *function;

	if (!port->refusals[false] && !port->refusals[true])
		return;
	function = port_function(session, device, port->number) ?: "";
	if (port->refusals[true] || (strcmp(function, "vf") != 0 && strcmp(function, "sf") != 0))
		note_gap(port, EOPNOTSUPP, "%s/%u refuses to give some of its standard counters",
			 port->device, port->number);
}

static int read_standard(const struct session *session, struct port *port, bool wants_all)
{
	char path[FOLDER_SIZE];
	const struct question question = { SOURCE_FOLDER, .name = path, .is_optional = true };
	struct writer names = WRITER_TO_MEMORY;
	int err;

	snprintf(path, sizeof(path), PORT_FOLDER "/counters", port->device, port->number);
	err = host_read(session->host, &question, &names);
	if (err && (err != -ENOENT || port->driver->standard == STANDARD_ALWAYS))
		note_missing(session, port, "standard counters", err);
	put_char(&names, '\0');
	for (char *rest = err || names.error ? NULL : names.data; rest && *rest && !err;) {
		const char *name = strsep(&rest, "/");

		if (wants_all || kind_of(port, name, true))
			err = read_standard_file(session, port, path, name);
	}
	writer_free(&names);
	return err == -ENOMEM ? err : 0;
}

/* Of the counters of errors, with COUNTER_NONE. */
static u64 sum(const struct port *port, enum counter_role role)
{
	const u64 unit = port->driver->counts_flits ? FLIT_BYTES : WORD_BYTES;
	const bool is_bytes = role == COUNTER_TX_BYTES || role == COUNTER_RX_BYTES;
	u64 total = VALUE_UNKNOWN;

	array_for_each(counter, port->counters, port->counter_count) {
		if (role ? counter_role(counter) != role : !counter_is_error(counter))
			continue;
		if (counter_is_full(counter) || counter->value == VALUE_UNKNOWN)
			return VALUE_UNKNOWN;
		add_known(&total, counter->value * (is_bytes && counter->is_standard ? unit : 1));
	}
	return total;
}

static void sum_up(struct port *port)
{
	port->tx_bytes = sum(port, COUNTER_TX_BYTES);
	port->rx_bytes = sum(port, COUNTER_RX_BYTES);
	port->tx_packets = sum(port, COUNTER_TX_PACKETS);
	port->rx_packets = sum(port, COUNTER_RX_PACKETS);
	port->errors = port->gap ? VALUE_UNKNOWN : sum(port, COUNTER_NONE);
	port->fatal_errors = port->gap ? VALUE_UNKNOWN : sum(port, COUNTER_FATAL);
	port->congestion = port->gap ? VALUE_UNKNOWN : sum(port, COUNTER_CONGESTION);
}

/* sysfs goes by name, so its files also fail when the device is gone or renamed. */
static int unless_changed(struct session *session, const struct device *device,
			  const struct port *port)
{
	return port->gap ? device_check_unchanged(session, device) : 0;
}

int port_read_figures(struct session *session, const struct device *device, struct port *port)
{
	int err = 0;

	port->driver = driver_of(session, device);
	port->is_representor = port_is_representor(session, device, port->number);
	if (!port->is_representor) {
		err = port->driver->counts_per_device ? read_device_counters(session, port) :
							read_own(session, device, port);
		if (!err && port->driver->standard != STANDARD_NEEDLESS)
			err = read_standard(session, port, false);
		note_refusals(session, device, port);
	}
	sum_up(port);
	return err ?: unless_changed(session, device, port);
}

int port_read_other_counters(struct session *session, const struct device *device,
			     struct port *port)
{
	if (port->is_representor)
		return 0;
	return read_standard(session, port, true) ?: unless_changed(session, device, port);
}
