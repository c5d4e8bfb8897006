// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binding QPs to counter sets by hand. The kernel answers most mistakes here
 * with EINVAL or ENOMEM, so after a failure we look at the QP and the counters.
 */
#include <stdlib.h>

#include "obj/listing.h"
#include "base/array.h"
#include <stdio.h>

#include "base/error.h"
#include "obj/driver.h"
#include "port/port_counters.h"
#include "lib/change/bind.h"
#include "lib/change/send.h"

/* What the device's counter sets say about a binding. */
struct counter_sets {
	struct sink sink;
	const struct binding *binding;
	size_t counter_count;
	u64 unreadable;	       /* a set whose QPs the kernel cannot tell */
	u64 bound_to;	       /* the QP's counter set */
	u64 counter_port;      /* of the one that was named */
	struct ranges members; /* its QPs */
};

static int add_members(struct ranges *members, const struct value *qps)
{
	for (size_t i = 0; i < qps->count; i++) {
		struct range *range = array_add(members->list, members->count);

		if (!range)
			return -ENOMEM;
		*range = qps->ranges[i];
	}
	return 0;
}

static int take_set(struct sink *sink, const struct record *record)
{
	struct counter_sets *sets = container_of(sink, struct counter_sets, sink);
	const struct binding *binding = sets->binding;
	const struct object *object = record->data;
	const u64 cntn = object_number_or(object, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, 0);
	const u64 port = object_number_or(object, RDMA_NLDEV_ATTR_PORT_INDEX, binding->port);
	const struct value qps = counter_set_qps(object);

	sets->counter_count++;
	if (!object_attr(object, RDMA_NLDEV_ATTR_RES_QP))
		sets->unreadable = cntn;
	for (size_t i = 0; i < qps.count && port == binding->port; i++)
		if (binding->lqpn >= qps.ranges[i].first && binding->lqpn <= qps.ranges[i].last)
			sets->bound_to = cntn;
	if (cntn != binding->cntn)
		return 0;
	sets->counter_port = port;
	return add_members(&sets->members, &qps);
}

/* The caller frees sets->members.list. */
static int read_sets(const struct binding *binding, struct counter_sets *sets)
{
	const struct listing listing = { &resource_qp_counter,
					 { .device = binding->device },
					 .any_order = true };

	*sets = (struct counter_sets){ { take_set },
				       binding,
				       .unreadable = VALUE_UNKNOWN,
				       .bound_to = VALUE_UNKNOWN,
				       .counter_port = VALUE_UNKNOWN };
	return resource_list(binding->session, &listing, &sets->sink);
}

static int check_counter(const struct binding *binding, const struct counter_sets *sets)
{
	if (binding->cntn == VALUE_UNKNOWN || sets->counter_port == binding->port)
		return 0;
	if (sets->counter_port == VALUE_UNKNOWN)
		return error_set(ENOENT, "%s/%u has no counter %llu", binding->device->name,
				 binding->port, binding->cntn);
	return error_set(EINVAL, "counter %llu is on port %llu of %s, not on port %u",
			 binding->cntn, sets->counter_port, binding->device->name, binding->port);
}

static int look_up_qp(const struct binding *binding, u32 port, struct span *reply)
{
	struct request request;

	device_request(&request, RDMA_NLDEV_CMD_RES_QP_GET, binding->device, port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_RES_LQPN, binding->lqpn);
	return change_exchange(binding->session, &request, reply);
}

u64 binding_qp_state(const struct binding *binding)
{
	struct span reply;

	if (look_up_qp(binding, binding->port, &reply))
		return VALUE_UNKNOWN;
	return span_number(reply, RDMA_NLDEV_ATTR_RES_STATE, VALUE_UNKNOWN);
}

bool binding_qp_is_gone(const struct binding *binding)
{
	struct span reply;

	return look_up_qp(binding, binding->port, &reply) == -ENOENT;
}

bool binding_set_is_gone(const struct binding *binding)
{
	struct request request;
	struct span reply;

	if (binding->cntn == VALUE_UNKNOWN)
		return false;
	device_request(&request, RDMA_NLDEV_CMD_STAT_GET, binding->device, binding->port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, binding->cntn);
	return change_exchange(binding->session, &request, &reply) == -ENOENT;
}

static int check_qp(const struct binding *binding)
{
	const struct device *device = binding->device;
	struct span reply;
	const int err = look_up_qp(binding, binding->port, &reply);

	if (err == -ENOENT && binding->lqpn <= 1)
		return error_set(ENOENT, "the kernel cannot bind the management QP %llu",
				 binding->lqpn);
	if (err == -ENOENT)
		return error_set(ENOENT, "%s has no QP %llu", device->name, binding->lqpn);
	if (err != -EAGAIN)
		return err;
	for (u32 port = 1; port <= device->port_count; port++)
		if (!look_up_qp(binding, port, &reply))
			return error_set(EINVAL, "QP %llu is on port %u of %s, not on port %u",
					 binding->lqpn, port, device->name, binding->port);
	/* A QP that has no port yet may be bound on any. */
	return 0;
}

int binding_check_mode(struct session *session, const struct scope *port)
{
	struct counter_mode mode;
	const int err = counter_mode_get(session, port->device, port->port, &mode);

	if (!err && mode.mode == RDMA_COUNTER_MODE_AUTO)
		return error_set(EINVAL, "%s/%u is in auto mode; turn that off first",
				 port->device->name, port->port);
	return err;
}

/* What ENOENT means when the QP exists. */
static int needs_net_raw(const struct binding *binding)
{
	return error_set(EPERM, "QP %llu is a raw packet QP, which needs CAP_NET_RAW",
			 binding->lqpn);
}

/* With the QP, the mode and the counter in order, these causes remain. */
static int why_not_bound(const struct binding *binding, const struct counter_sets *sets, int err)
{
	const struct device *device = binding->device;
	const struct driver *driver;

	if (sets->bound_to != VALUE_UNKNOWN)
		return error_set(EBUSY, "QP %llu is already bound to counter %llu", binding->lqpn,
				 sets->bound_to);
	if (err == -EOPNOTSUPP)
		return no_port_counters(device, binding->port);
	if (err == -ENOENT)
		return needs_net_raw(binding);
	if (sets->unreadable != VALUE_UNKNOWN && (err == -EINVAL || err == -ENOMEM))
		return error_set(EBUSY, "cannot bind QP %llu, which may be in counter %llu already",
				 binding->lqpn, sets->unreadable);
	if (err == -EINVAL && binding->cntn != VALUE_UNKNOWN)
		return error_set(
			EINVAL,
			"QP %llu cannot join counter %llu: kernel and user QPs do not share one",
			binding->lqpn, binding->cntn);
	if (err != -ENOMEM)
		return error_errno(-err, "cannot bind QP %llu", binding->lqpn);
	if (sets->counter_count)
		return error_set(ENOSPC, "%s has no counter set left; %zu are in use", device->name,
				 sets->counter_count);
	driver = driver_of(binding->session, device);
	if (driver->name && !driver->has_qp_counters)
		return error_set(EOPNOTSUPP, "%s has no QP counters", driver->name);
	return error_set(EOPNOTSUPP, "the driver of %s has no QP counters, or none to spare",
			 device->name);
}

static int why_not_unbound(const struct binding *binding, const struct counter_sets *sets, int err)
{
	if (sets->bound_to != binding->cntn)
		return error_set(EINVAL, "QP %llu is not bound to counter %llu", binding->lqpn,
				 binding->cntn);
	if (err == -ENOENT)
		return needs_net_raw(binding);
	return error_errno(-err, "cannot unbind QP %llu", binding->lqpn);
}

static int find_cause(const struct binding *binding, int err,
		      int (*otherwise)(const struct binding *, const struct counter_sets *, int))
{
	const struct scope port = { binding->device, binding->port };
	struct counter_sets sets;
	int cause;

	if (err == -EPERM)
		return err;
	cause = read_sets(binding, &sets) ?: binding_check_mode(binding->session, &port);
	cause = cause ?: check_counter(binding, &sets) ?: check_qp(binding);
	cause = cause ?: otherwise(binding, &sets, err);
	free(sets.members.list);
	return cause;
}

static int send_binding(const struct binding *binding, u16 command, struct span *reply)
{
	struct request request;

	device_request(&request, command, binding->device, binding->port);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
	request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_MANUAL);
	request_put_u32(&request, RDMA_NLDEV_ATTR_RES_LQPN, binding->lqpn);
	if (binding->cntn != VALUE_UNKNOWN)
		request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, binding->cntn);
	return change_exchange(binding->session, &request, reply);
}

int binding_make(struct binding *binding)
{
	struct span reply;
	const int err = send_binding(binding, RDMA_NLDEV_CMD_STAT_SET, &reply);

	if (!err)
		binding->cntn = span_number(reply, RDMA_NLDEV_ATTR_STAT_COUNTER_ID, binding->cntn);
	return err;
}

int binding_break(const struct binding *binding)
{
	struct span reply;

	return send_binding(binding, RDMA_NLDEV_CMD_STAT_DEL, &reply);
}

int binding_why_not_made(const struct binding *binding, int err)
{
	return find_cause(binding, err, why_not_bound);
}

int binding_why_not_broken(const struct binding *binding, int err)
{
	return find_cause(binding, err, why_not_unbound);
}

static int unbind_range(struct binding *binding, struct range qps, bool may_be_gone)
{
	for (binding->lqpn = qps.first; binding->lqpn <= qps.last; binding->lqpn++) {
		const int err = binding_break(binding);

		if (err && !(err == -ENOENT && may_be_gone && binding_qp_is_gone(binding)))
			return binding_why_not_broken(binding, err);
	}
	return 0;
}

int counter_unbind(struct session *session, const struct scope *port, u32 cntn, u64 lqpn)
{
	struct binding binding = { session, port->device, port->port, lqpn, cntn };
	struct counter_sets sets;
	int err;

	if (lqpn != VALUE_UNKNOWN)
		return unbind_range(&binding, (struct range){ lqpn, lqpn }, false);

	err = read_sets(&binding, &sets) ?: check_counter(&binding, &sets);
	if (!err && !sets.members.count)
		err = error_set(
			EMSGSIZE,
			"the kernel does not list the QPs of counter %u; name them with lqpn, pid, job, cgroup or all",
			cntn);
	for (size_t i = 0; i < sets.members.count && !err; i++)
		err = unbind_range(&binding, sets.members.list[i], true);
	free(sets.members.list);
	return err;
}

void bindings_undo(const struct binding *made, size_t count)
{
	char cause[MESSAGE_SIZE];

	if (!count)
		return;
	snprintf(cause, sizeof(cause), "%s", error_reason());
	array_for_each(binding, made, count)
		if (binding_break(binding) && !binding_qp_is_gone(binding))
			warning("QP %llu may still be bound to counter %llu", binding->lqpn,
				binding->cntn);
	error_format("error: ", "%s; the other binds are undone", cause);
}
