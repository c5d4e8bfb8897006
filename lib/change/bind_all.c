// SPDX-License-Identifier: GPL-2.0-only
/* Binding a list of QPs: all of them, or none. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/change/bind.h"
#include "lib/change/chosen_qps.h"

struct list_bind {
	struct session *session;
	const struct scope *port;
	u64 cntn; /* that the user named */
	struct set_report *sets;
	size_t set_count;
	struct binding *made;
	size_t made_count;
};

/* A set that the user named is theirs to fill. */
static struct set_report *set_with_room(struct list_bind *bind)
{
	struct set_report *set = bind->set_count ? &bind->sets[bind->set_count - 1] : NULL;

	if (set && (set->added < SET_MAX_QPS || bind->cntn != VALUE_UNKNOWN))
		return set;
	set = array_add(bind->sets, bind->set_count);
	if (set) {
		*set = set_report_empty(bind->port, bind->cntn);
		set->kept = VALUE_UNKNOWN;
	}
	return set;
}

static int bind_one(struct list_bind *bind, u32 lqpn)
{
	struct set_report *set = set_with_room(bind);
	struct binding *binding = set ? array_add(bind->made, bind->made_count) : NULL;
	int err;

	if (!binding)
		return -ENOMEM;
	*binding = (struct binding){ bind->session, bind->port->device, bind->port->port, lqpn,
				     set->cntn };
	err = binding_make(binding);
	if (err) {
		bind->made_count--;
		return binding_why_not_made(binding, err);
	}
	set->cntn = binding->cntn;
	return set_report_add(set, lqpn, binding_qp_state(binding));
}

static int finish(struct list_bind *bind, struct sink *sink, int err)
{
	if (err)
		bindings_undo(bind->made, bind->made_count);
	array_for_each(set, bind->sets, bind->set_count) {
		err = err ?: set_report_put(set, sink);
		free(set->waiting.list);
	}
	free(bind->sets);
	free(bind->made);
	return err;
}

int counter_bind_all(struct session *session, const struct scope *port, const struct ranges *qps,
		     u64 cntn, struct sink *sink)
{
	struct list_bind bind = { session, port, cntn };
	int err = 0;

	array_for_each(range, qps->list, qps->count)
		for (u64 lqpn = range->first; lqpn <= range->last && !err; lqpn++)
			err = bind_one(&bind, lqpn);
	return finish(&bind, sink, err);
}

static int join_set(struct list_bind *bind, const struct chosen_qps *qps)
{
	struct set_report *set = set_with_room(bind);
	int err = 0;

	if (!set)
		return -ENOMEM;
	set->kept = 0;
	array_for_each(qp, qps->list, qps->count) {
		if (qp->set && qp->set->cntn == bind->cntn)
			err = err ?: set_report_keep(set, qp->lqpn, qp->state);
		else
			err = err ?: bind_one(bind, qp->lqpn);
	}
	return err;
}

int counter_join(struct session *session, const struct scope *port, const struct qp_choice *choice,
		 u32 cntn, struct sink *sink)
{
	struct list_bind bind = { session, port, cntn };
	struct chosen_qps qps;
	int err = chosen_qps_read(session, port, choice, &qps);

	if (!err)
		err = qps.count ? join_set(&bind, &qps) :
				  refuse_empty_choice(session, port, choice);
	chosen_qps_free(&qps);
	return finish(&bind, sink, err);
}
