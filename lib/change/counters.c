// SPDX-License-Identifier: GPL-2.0-only
/* Switching a port's optional counters, and its mode for QP counters. */
#include <stdlib.h>

#include "base/error.h"
#include "lib/change/bind.h"
#include "lib/change/send.h"
#include "obj/driver.h"
#include "port/port_counters.h"

struct choice {
	const struct scope *port;
	struct span counters;
	struct request request;
};

static int choose_counter(const char *name, void *context)
{
	struct writer others = WRITER_TO_MEMORY;
	struct choice *choice = context;
	struct span entries = choice->counters;
	struct optional_counter counter;
	int err = 0;
	bool is_found;

	while ((is_found = optional_counter_next(&entries, &counter)) &&
	       strcmp(name, counter.name) != 0)
		put_format(&others, " %s", counter.name);
	if (is_found && counter.index != VALUE_UNKNOWN)
		request_put_u32(&choice->request, NLDEV_ATTR_STAT_HWCOUNTER_INDEX, counter.index);
	else
		err = error_set(EINVAL, "%s/%u has no optional counter '%s'; it has%s",
				choice->port->device->name, choice->port->port, name,
				others.length ? writer_string(&others) : " none");
	writer_free(&others);
	return err;
}

int optional_counters_set(struct session *session, const struct scope *port, const char *names)
{
	struct choice choice = { port };
	struct object status;
	struct nlattr *nest;
	int err = port_counters_fetch(&status, session, SOURCE_OPTIONAL_COUNTERS, port->device,
				      port->port);

	if (err)
		return err;
	choice.counters = attr_payload(object_attr(&status, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	device_request(&choice.request, RDMA_NLDEV_CMD_STAT_SET, port->device, port->port);
	nest = request_begin_nest(&choice.request, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	err = names ? parse_list("optional-counters", names, choose_counter, &choice) : 0;
	if (err)
		return err;
	request_end_nest(&choice.request, nest);

	err = change_send(session, port->device, &choice.request);
	if (err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP, "the driver of %s cannot switch optional counters",
				 port->device->name);
	return err;
}

static int send_mode(struct session *session, const struct device *device, u32 port,
		     const struct counter_mode *mode)
{
	struct request request;

	device_request(&request, RDMA_NLDEV_CMD_STAT_SET, device, port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, mode->criteria);
	/* Older kernels reject the attribute, even as 0. */
	if (mode->with_optional)
		request_put_u8(&request, NLDEV_ATTR_STAT_OPCOUNTER_ENABLED, 1);
	return change_send(session, device, &request);
}

static int mode_refusal(int err, const struct device *device, u32 port,
			const struct counter_mode *mode, const struct counter_mode *before)
{
	if (err == -EOPNOTSUPP)
		return no_port_counters(device, port);
	if (err == -EBUSY)
		return error_set(EBUSY,
				 "the mode of %s/%u cannot change while it has counter sets; "
				 "%srun 'rdma statistic qp unbind link %s/%u all' first",
				 device->name, port,
				 before->mode == RDMA_COUNTER_MODE_AUTO ? "turn auto off and " : "",
				 device->name, port);
	if (err == -EINVAL && mode->with_optional)
		return error_set(EINVAL, "this kernel has no optional counters for QPs");
	return err;
}

static int set_ports(struct session *session, const struct device *device, struct range ports,
		     const struct counter_mode *mode, struct counter_mode *before)
{
	for (u32 port = ports.first; port <= ports.last; port++) {
		int err = counter_mode_get(session, device, port, &before[port]);

		if (!err)
			err = send_mode(session, device, port, mode);
		if (!err)
			continue;
		for (u32 done = ports.first; done < port; done++)
			send_mode(session, device, done, &before[done]);
		return mode_refusal(err, device, port, mode, &before[port]);
	}
	return 0;
}

/* The kernel accepts auto mode from any driver, and no question reveals the truth. */
void warn_without_qp_counters(struct session *session, const struct device *device,
			      const char *what)
{
	const struct driver *driver = driver_of(session, device);

	if (driver->name && !driver->has_qp_counters)
		warning("%s has no QP counters, so %s on %s will count nothing", driver->name, what,
			device->name);
}

int counter_mode_set(struct session *session, const struct scope *scope,
		     const struct counter_mode *mode)
{
	const struct device *device = scope->device;
	const struct range ports = { scope->port ?: 1, scope->port ?: device->port_count };
	struct counter_mode *before;
	int err;

	if (scope->port == PORT_NONE)
		return error_set(EINVAL, "%s/- names no port, and the mode is a port's",
				 device->name);
	before = calloc(ports.last + 1, sizeof(*before));
	if (!before)
		return error_no_memory();
	err = set_ports(session, device, ports, mode, before);
	free(before);
	if (!err && mode->criteria)
		warn_without_qp_counters(session, device, "auto mode");
	return err;
}
