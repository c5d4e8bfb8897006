// SPDX-License-Identifier: GPL-2.0-only
/* Binding several QPs to one counter set: all of them, or none. */
#include <stdlib.h>

#include "obj/listing.h"
#include "base/array.h"
#include "base/error.h"
#include "obj/owner.h"
#include "change/change.h"

struct qp_search {
	struct sink sink;
	u32 pid;
	struct ranges *qps;
};

/* The first @count of @qps were bound by us. */
static void undo(struct session *session, const struct scope *port, const struct ranges *qps,
		 u64 count, u64 cntn)
{
	for (const struct range *range = qps->list; count; range++)
		for (u64 lqpn = range->first; lqpn <= range->last && count; lqpn++, count--)
			if (counter_unbind(session, port, cntn, lqpn))
				warning("QP %llu may still be bound to counter %llu", lqpn, cntn);
}

int counter_bind_all(struct session *session, const struct scope *port, const struct ranges *qps,
		     u64 cntn)
{
	char *cause;
	u64 bound = 0;
	int err = 0;

	for (size_t i = 0; i < qps->count && !err; i++) {
		for (u64 lqpn = qps->list[i].first; lqpn <= qps->list[i].last && !err; lqpn++) {
			err = counter_bind(session, port, lqpn, &cntn);
			bound += !err;
		}
	}
	if (!err || !bound)
		return err;
	cause = strdup(error_message());
	undo(session, port, qps, bound, cntn);
	error_format("", "%s; the other binds are undone", cause ?: strerror(-err));
	free(cause);
	return err;
}

static int take_qp(struct sink *sink, const struct record *record)
{
	struct qp_search *search = container_of(sink, struct qp_search, sink);
	struct owner owner;
	struct range *range;
	const int err = owner_find(record->data, &owner);

	if (err || owner.pid != search->pid)
		return err;
	range = array_add(search->qps->list, search->qps->count);
	if (!range)
		return -ENOMEM;
	range->first = object_number_or(record->data, RDMA_NLDEV_ATTR_RES_LQPN, 0);
	range->last = range->first;
	return 0;
}

int process_qps(struct session *session, const struct scope *port, u32 pid, struct ranges *qps)
{
	const struct listing listing = { &resource_qp, *port };
	struct qp_search search = { { take_qp }, pid, qps };
	const int err = resource_list(session, &listing, &search.sink);

	if (!err && !qps->count)
		return error_set(ENOENT, "process %u has no QP on %s/%u", pid, port->device->name,
				 port->port);
	return err;
}
