// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/writer.h"
#include "obj/kept.h"
#include "obj/owner.h"
#include "obj/session.h"

/* Far more than all devices of a host have together. Commands spend time and memory on each. */
#define MAX_PORTS UINT16_MAX

void session_open(struct session *session, struct host *host)
{
	*session = (struct session){ host, .tasks.host = host, .reply = WRITER_TO_MEMORY };
}

static int add_device(struct span message, void *context)
{
	const u64 index = span_number(message, RDMA_NLDEV_ATTR_DEV_INDEX, VALUE_UNKNOWN);
	const u64 ports = span_number(message, RDMA_NLDEV_ATTR_PORT_INDEX, 0);
	struct session *session = context;
	struct device *device;
	char *copy;

	if (index == VALUE_UNKNOWN)
		return error_set(EBADMSG, "the kernel listed a device without an index");
	if (ports > MAX_PORTS - session->port_count)
		return error_set(EBADMSG, "the kernel listed more than %d ports", MAX_PORTS);
	session->port_count += ports;
	copy = malloc(message.length);
	device = copy ? array_add(session->devices, session->device_count) : NULL;
	if (!device) {
		free(copy);
		return error_no_memory();
	}
	device->index = index;
	device->port_count = ports;
	snprintf(device->name, sizeof(device->name), "%s",
		 span_string(message, RDMA_NLDEV_ATTR_DEV_NAME));
	device->attrs = (struct span){ memcpy(copy, message.data, message.length), message.length };
	return 0;
}

static int compare_devices(const void *a, const void *b)
{
	return compare_u64(((const struct device *)a)->index, ((const struct device *)b)->index);
}

int session_load_devices(struct session *session)
{
	const struct question question = { SOURCE_DEVICES };
	int err;

	if (session->has_devices)
		return 0;
	err = session->host->ask(session->host, &question, add_device, session);
	if (err) {
		session_forget(session);
		return err;
	}
	if (session->device_count)
		qsort(session->devices, session->device_count, sizeof(*session->devices),
		      compare_devices);
	session->has_devices = true;
	return 0;
}

void session_forget(struct session *session)
{
	while (session->device_count)
		free((char *)session->devices[--session->device_count].attrs.data);
	free(session->devices);
	session->devices = NULL;
	session->port_count = 0;
	session->has_devices = false;
	owners_forget(session);
}

void session_close(struct session *session)
{
	session_forget(session);
	kept_forget(session);
	session->host->rest(session->host);
	writer_free(&session->reply);
	free(session->scratch);
	session_open(session, session->host);
}

const struct device *device_by_name(const struct session *session, const char *name)
{
	for (size_t i = 0; i < session->device_count; i++)
		if (!strcmp(session->devices[i].name, name))
			return &session->devices[i];
	return NULL;
}

struct refusals {
	struct writer reasons; /* each once */
	int err;
};

static int set_aside(struct refusals *refusals, int err)
{
	struct writer *reasons = &refusals->reasons;

	if (!is_refusal(err))
		return err;
	if (reasons->length < MESSAGE_SIZE && !strstr(writer_string(reasons), error_reason()))
		put_format(reasons, "%s%s", reasons->length ? "; " : "", error_reason());
	if (refusals->err != -EREMOTEIO)
		refusals->err = err;
	return 0;
}

/* The loop's result, given that it ended with @err. */
static int bring_up(struct refusals *refusals, int err)
{
	if (refusals->err && err)
		warning("%s", writer_string(&refusals->reasons));
	else if (refusals->err)
		err = error_set(-refusals->err, "%s", writer_string(&refusals->reasons));
	writer_free(&refusals->reasons);
	return err;
}

static int take_name(struct span reply, void *device)
{
	const char *name = attr_string(span_find(reply, RDMA_NLDEV_ATTR_DEV_NAME));

	return name && strcmp(name, ((const struct device *)device)->name) != 0;
}

/* Returns 1 if it has another name by now, and -ENODEV if it is gone. */
static int compare_name(struct session *session, const struct device *device)
{
	return session->host->ask(session->host, &(const struct question){ SOURCE_DEVICE, device },
				  take_name, (void *)device);
}

int device_check_unchanged(struct session *session, const struct device *device)
{
	char earlier[MESSAGE_SIZE];
	int result;

	snprintf(earlier, sizeof(earlier), "%s", error_reason());
	result = compare_name(session, device);
	if (result > 0)
		return error_set(ENODEV, "device %s has been renamed", device->name);
	if (result == -ENODEV)
		return result;
	error_format("error: ", "%s", earlier);
	return 0;
}

int for_each_device(struct session *session, const struct scope *scope, device_fn *visit,
		    void *context)
{
	struct refusals refusals = { WRITER_TO_MEMORY };
	const struct device *vanished = NULL;
	int err = session_load_devices(session);

	for (size_t i = 0; i < session->device_count && !err; i++) {
		const struct device *device = &session->devices[i];

		if (scope->device && scope->device != device)
			continue;
		err = set_aside(&refusals, visit(session, device, context));
		if (err == -ENODEV) {
			vanished = device;
			err = 0;
		}
	}
	if (!err && vanished)
		err = error_set(ENODEV, "device %s was %s while it was being read", vanished->name,
				compare_name(session, vanished) > 0 ? "renamed" : "removed");
	return bring_up(&refusals, err);
}

struct port_visit {
	u32 port;
	port_fn *visit;
	void *context;
};

static int visit_ports(struct session *session, const struct device *device, void *context)
{
	const struct port_visit *ports = context;
	const u32 first = ports->port == PORT_ANY ? 1 : ports->port;
	const u32 last = min_u64(ports->port == PORT_ANY ? MAX_PORTS : first, device->port_count);
	struct refusals refusals = { WRITER_TO_MEMORY };
	int err = 0;

	for (u32 port = first; port <= last && !err; port++)
		err = set_aside(&refusals, ports->visit(session, device, port, ports->context));
	return bring_up(&refusals, err);
}

int for_each_port(struct session *session, const struct scope *scope, port_fn *visit, void *context)
{
	struct port_visit ports = { scope->port, visit, context };

	return for_each_device(session, scope, visit_ports, &ports);
}
