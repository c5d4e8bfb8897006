// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/writer.h"
#include "obj/owner.h"
#include "obj/session.h"

#define DEVICE_DUMP_LIMIT 8
/* Far more than any device has. Commands spend time and memory on each. */
#define MAX_PORTS UINT16_MAX

int session_connect(struct session *session)
{
	if (!session->scratch)
		session->scratch = malloc(sizeof(*session->scratch));
	if (!session->scratch)
		return error_no_memory();
	return session->netlink ? 0 : netlink_open(&session->netlink);
}

static int add_device(struct session *session, u32 index, struct span message)
{
	const char *name = attr_string(span_find(message, RDMA_NLDEV_ATTR_DEV_NAME));
	const u64 ports = attr_number_or(span_find(message, RDMA_NLDEV_ATTR_PORT_INDEX), 0);
	struct device *device;
	char *copy;

	if (ports > MAX_PORTS)
		return error_set(EBADMSG, "the kernel listed a device with %llu ports", ports);
	copy = malloc(message.length);
	device = copy ? array_add(session->devices, session->device_count) : NULL;
	if (!device) {
		free(copy);
		return error_no_memory();
	}
	device->index = index;
	device->port_count = ports;
	snprintf(device->name, sizeof(device->name), "%s", name ?: "");
	device->attrs = (struct span){ memcpy(copy, message.data, message.length), message.length };
	return 0;
}

static bool knows_device(const struct session *session, u32 index)
{
	for (size_t i = 0; i < session->device_count; i++)
		if (session->devices[i].index == index)
			return true;
	return false;
}

/* Add the devices that we did not know, and sum up in @digest all that came. */
static int dump_devices(struct session *session, u64 *digest)
{
	struct request request;
	struct span message;
	u64 index;
	int result;

	request_init(&request, RDMA_NLDEV_CMD_GET);
	result = netlink_start_dump(session->netlink, &request);
	while (!result &&
	       (result = netlink_next(session->netlink, NETLINK_REPLY_SIZE, &message)) > 0) {
		if (!attr_number(span_find(message, RDMA_NLDEV_ATTR_DEV_INDEX), &index))
			return error_set(EBADMSG, "the kernel listed a device without an index");
		*digest = hash_bytes(*digest, &index, sizeof(index));
		result = knows_device(session, index) ? 0 : add_device(session, index, message);
	}
	return result;
}

static int compare_devices(const void *a, const void *b)
{
	return compare_u64(((const struct device *)a)->index, ((const struct device *)b)->index);
}

/*
 * The dump resumes by position after each device, so it skips one when an
 * earlier one goes. Two dumps that agree show that none went.
 */
int session_load_devices(struct session *session)
{
	int dumps = 0, err = session_connect(session);
	u64 previous, digest = 0;

	if (err || session->has_devices)
		return err;
	do {
		previous = digest;
		digest = 0;
		err = dump_devices(session, &digest);
	} while (!err && digest != previous && ++dumps < DEVICE_DUMP_LIMIT);
	if (err)
		return err;
	if (digest != previous)
		warning("devices keep coming and going; some may be missing");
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
	session->has_devices = false;
	owners_forget(session);
}

void session_close(struct session *session)
{
	session_forget(session);
	netlink_close(session->netlink);
	free(session->scratch);
	*session = (struct session){};
}

const struct device *device_by_name(const struct session *session, const char *name)
{
	for (size_t i = 0; i < session->device_count; i++)
		if (!strcmp(session->devices[i].name, name))
			return &session->devices[i];
	return NULL;
}

int unless_refused(int err)
{
	if (!is_refusal(err))
		return err;
	warning("%s", error_reason());
	return 0;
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
	if (!strstr(writer_string(reasons), error_reason()))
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
		err = set_aside(&refusals, device_explain(device, visit(session, device, context)));
		if (err == -ENODEV) {
			vanished = device;
			err = 0;
		}
	}
	if (!err && vanished)
		err = error_set(ENODEV, "device %s was %s while it was being read", vanished->name,
				device_fate(vanished) == DEVICE_RENAMED ? "renamed" : "removed");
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

void device_request(struct request *request, u16 command, const struct device *device, u32 port)
{
	request_init(request, command);
	request_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);
	if (port != PORT_ANY)
		request_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, port);
}

/* Asks on a socket of its own, so that the caller's reply or dump stays as it is. */
enum device_fate device_fate(const struct device *device)
{
	struct netlink *netlink;
	struct request request;
	struct span reply;
	enum device_fate fate;
	const char *name;
	int err;

	if (netlink_open(&netlink))
		return DEVICE_UNCHANGED;
	device_request(&request, RDMA_NLDEV_CMD_GET, device, PORT_ANY);
	err = netlink_get(netlink, &request, &reply);
	name = err ? NULL : attr_string(span_find(reply, RDMA_NLDEV_ATTR_DEV_NAME));
	if (name && strcmp(name, device->name) != 0)
		fate = DEVICE_RENAMED;
	else
		fate = err == -EINVAL ? DEVICE_REMOVED : DEVICE_UNCHANGED;
	netlink_close(netlink);
	return fate;
}

static int removed(const struct device *device)
{
	return error_set(ENODEV, "device %s has been removed", device->name);
}

int device_explain(const struct device *device, int err)
{
	return err == -EINVAL && device_fate(device) == DEVICE_REMOVED ? removed(device) : err;
}

int device_refusal(const struct device *device, int err, const char *format, ...)
{
	char subject[2 * DEVICE_NAME_SIZE];
	va_list args;

	if (!err || err == -ENOMEM || err == -EBADMSG)
		return err;
	if (device_fate(device) == DEVICE_REMOVED)
		return removed(device);
	va_start(args, format);
	vsnprintf(subject, sizeof(subject), format, args);
	va_end(args);
	return error_set(err == -EOPNOTSUPP ? EOPNOTSUPP : EREMOTEIO, "%s: %s", subject,
			 strerror(-err));
}
