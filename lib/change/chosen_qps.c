// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/change/chosen_qps.h"
#include "obj/driver.h"
#include "obj/listing.h"
#include "obj/owner.h"

struct reader {
	struct sink sink;
	const struct scope *port;
	const struct qp_choice *choice;
	struct filter filter;
	struct map set_by_lqpn;
	struct chosen_qps *qps;
};

static int take_set(struct sink *sink, const struct record *record)
{
	struct reader *reader = container_of(sink, struct reader, sink);
	const struct object *object = record->data;
	const u64 cntn = object_number(object, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
	const struct value members = counter_set_qps(object);
	struct known_set *set;
	int err = 0;

	/* Of one that is too large, not even the port is known. */
	if (object_number_or(object, RDMA_NLDEV_ATTR_PORT_INDEX, reader->port->port) !=
	    reader->port->port)
		return 0;
	set = map_get_or_add(&reader->qps->sets, cntn, sizeof(*set));
	if (!set)
		return -ENOMEM;
	set->cntn = cntn;
	set->is_manual = object_number(object, RDMA_NLDEV_ATTR_STAT_MODE) ==
			 RDMA_COUNTER_MODE_MANUAL;
	array_for_each(range, members.ranges, members.count)
		for (u64 lqpn = range->first; lqpn <= range->last && !err; lqpn++, set->size++)
			err = map_put(&reader->set_by_lqpn, lqpn, set);
	return err;
}

/* A job's name is cut, so its id tells it from others. */
static u64 key_of(const struct set_owner *owner, const char *name, const struct job *job)
{
	const char *text = owner->job ? job_id(job) : name;

	return hash_bytes((u64)owner->pid << 2 | !!owner->job << 1 | !!owner->module, text,
			  strlen(text));
}

/* Returns NULL only for want of memory. No group spans two jobs, whatever was chosen. */
static const struct qp_group *group_of(struct reader *reader, struct session *session,
				       const struct owner *owner)
{
	const struct job *job = owner->pid ? task_job(&session->tasks, owner->pid) : NULL;
	struct set_owner whose = {};
	struct qp_group *group;
	const char *name = "";

	if (!owner->pid)
		name = whose.module = owner->module;
	else if (job && *job->name && !reader->choice->pid)
		name = whose.job = job->name;
	else if (reader->choice->cgroup)
		name = whose.cgroup = reader->choice->cgroup;
	else
		whose.pid = owner->pid;
	group = map_get_or_add(&reader->qps->groups, key_of(&whose, name, job),
			       sizeof(*group) + strlen(name) + 1);
	if (!group || group->order)
		return group;
	group->order = reader->qps->groups.count;
	memcpy(group->name, name, strlen(name));
	group->owner = (struct set_owner){ whose.job ? group->name : NULL,
					   whose.cgroup ? group->name : NULL,
					   whose.module ? group->name : NULL, whose.pid };
	return group;
}

/* The kernel cannot bind the first, and a driver's own QPs carry nobody's traffic. */
static bool is_internal(const struct object *qp)
{
	const u64 type = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE);

	return type <= QP_TYPE_GSI ||
	       (type == QP_TYPE_DRIVER && object_attr(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME));
}

static int add_qp(struct reader *reader, const struct object *object, const struct owner *owner)
{
	struct chosen_qp *qp = array_add(reader->qps->list, reader->qps->count);

	if (!qp)
		return -ENOMEM;
	qp->lqpn = object_number(object, RDMA_NLDEV_ATTR_RES_LQPN);
	qp->state = object_number(object, RDMA_NLDEV_ATTR_RES_STATE);
	qp->set = map_get(&reader->set_by_lqpn, qp->lqpn);
	if (!owner->pid && !owner->module)
		return 0;
	qp->group = group_of(reader, object->session, owner);
	return qp->group ? 0 : -ENOMEM;
}

static int take_qp(struct sink *sink, const struct record *record)
{
	struct reader *reader = container_of(sink, struct reader, sink);
	const struct object *object = record->data;
	const u64 port = object_number(object, RDMA_NLDEV_ATTR_PORT_INDEX);
	const bool is_here = port == reader->port->port;
	struct owner owner;
	int err;

	if ((!is_here && port != VALUE_UNKNOWN) || is_internal(object))
		return 0;
	err = owner_find(object, &owner);
	reader->qps->unowned += is_here && owner.kind == OWNER_UNKNOWN;
	if (err || (reader->choice->pid && owner.pid != reader->choice->pid) ||
	    !filter_matches(&reader->filter, record))
		return err;
	/* A QP that is bound in RESET has a set before it has a port. */
	if (is_here ||
	    map_get(&reader->set_by_lqpn, object_number(object, RDMA_NLDEV_ATTR_RES_LQPN)))
		return add_qp(reader, object, &owner);
	reader->qps->portless++;
	return 0;
}

static u64 group_order(const struct chosen_qp *qp)
{
	return qp->group ? qp->group->order : 0;
}

static u64 set_order(const struct chosen_qp *qp)
{
	return qp->set ? qp->set->cntn : VALUE_UNKNOWN;
}

static int compare_qps(const void *left, const void *right)
{
	const struct chosen_qp *a = left, *b = right;
	const int order = compare_u64(group_order(a), group_order(b));

	return order ?: compare_u64(set_order(a), set_order(b)) ?: compare_u64(a->lqpn, b->lqpn);
}

static int add_condition(struct filter *filter, const char *keyword, const char *values)
{
	return values ? filter_add(filter, schema_find(&resource_qp.schema, keyword), values) : 0;
}

int chosen_qps_read(struct session *session, const struct scope *port,
		    const struct qp_choice *choice, struct chosen_qps *qps)
{
	const struct listing sets = listing_of_all(session, &resource_qp_counter, port->device);
	const struct listing all = listing_of_all(session, &resource_qp, port->device);
	struct reader reader = { { take_set }, port, choice, .qps = qps };
	int err = add_condition(&reader.filter, "job", choice->job) ?:
			  add_condition(&reader.filter, "cgroup", choice->cgroup);

	*qps = (struct chosen_qps){};
	err = err ?: resource_list(session, &sets, &reader.sink);
	reader.sink.put = take_qp;
	err = err ?: resource_list(session, &all, &reader.sink);
	if (qps->count)
		qsort(qps->list, qps->count, sizeof(*qps->list), compare_qps);
	map_clear(&reader.set_by_lqpn, NULL);
	filter_free(&reader.filter);
	return err;
}

void chosen_qps_free(struct chosen_qps *qps)
{
	free(qps->list);
	map_clear(&qps->groups, free);
	map_clear(&qps->sets, free);
}

int refuse_empty_choice(struct session *session, const struct scope *port,
			const struct qp_choice *choice)
{
	const struct device *device = port->device;
	const char *doubt = driver_of(session, device)->has_unlisted_qps ?
				    " that the kernel lists" :
				    "";

	if (choice->pid)
		return error_set(ENOENT, "process %u has no QP on %s/%u%s", choice->pid,
				 device->name, port->port, doubt);
	return error_set(ENOENT, "%s '%s' has no QP on %s/%u%s", choice->job ? "job" : "cgroup",
			 choice->job ?: choice->cgroup, device->name, port->port, doubt);
}
