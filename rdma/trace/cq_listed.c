// SPDX-License-Identifier: GPL-2.0-only
/* The CQs that netlink lists: how many to make room for, and which the trace never saw. */
#include <stdio.h>
#include <stdlib.h>

#include "obj/listing.h"
#include "base/error.h"
#include "obj/owner.h"
#include "rdma/trace/cq.h"

struct reader {
	struct sink sink;
	struct trace *trace;
	const struct cq_entries *active; /* if given, the others are counted as silent */
	u64 count;
};

void cq_count_silent(struct cq_trace *state, const struct traced_owner *owner)
{
	if (!owner->host_pid)
		return;
	state->silent_cqs++;
	process_names_add(&state->silent_processes, owner);
}

static bool is_among(const struct cq_entries *entries, u64 key)
{
	const struct cq_entry wanted = { key };

	return entries->count &&
	       bsearch(&wanted, entries->list, entries->count, sizeof(wanted), cq_compare_entries);
}

static int count_cq(struct sink *sink, const struct record *record)
{
	struct reader *reader = container_of(sink, struct reader, sink);
	struct cq_trace *state = reader->trace->state;
	const struct object *cq = record->data;
	const u64 cqn = object_number(cq, RDMA_NLDEV_ATTR_RES_CQN);
	struct traced_owner silent;
	struct owner owner;
	const int err = owner_find(cq, &owner);

	if (err || !trace_wants_process(reader->trace, owner.pid) ||
	    (state->settings.cqn != CQ_UNKNOWN && state->settings.cqn != cqn))
		return err;
	reader->count++;
	if (!reader->active || !owner.pid ||
	    is_among(reader->active, cq_key(cq->device->index, cqn)))
		return 0;
	silent.host_pid = silent.pid = owner.pid;
	snprintf(silent.comm, sizeof(silent.comm), "%s",
		 task_comm(&cq->session->tasks, owner.pid) ?: "?");
	cq_count_silent(state, &silent);
	return 0;
}

/* Devices may have gone, or lie in another namespace: what can be listed is enough. */
static u64 take_census(struct trace *trace, const struct cq_entries *active)
{
	struct reader reader = { .sink.put = count_cq, .trace = trace, .active = active };
	struct session *session = &trace->cli->session;
	const struct listing listing = {
		.resource = &resource_cq,
		.scope = trace->words.scope,
		.any_order = true,
	};

	resource_list(session, &listing, &reader.sink);
	/* By the next listing their ids may have passed to others. */
	owners_forget(session);
	return reader.count;
}

u64 cq_count_listed(struct trace *trace)
{
	return take_census(trace, NULL);
}

void cq_warn_of_silent(struct trace *trace, const struct cq_entries *active)
{
	const struct cq_trace *state = trace->state;
	struct writer names = WRITER_TO_MEMORY;

	if (!probe_is_attached(trace->probe, "user_interrupt"))
		return;
	/* Devices that have come since the start count too. */
	if (!trace->words.scope.device)
		session_forget(&trace->cli->session);
	take_census(trace, active);
	put_process_names(&names, &state->silent_processes);
	if (state->silent_cqs)
		warning("%llu user %s raised no completion event (%s): a CQ that is busy-polled "
			"never enters the kernel and cannot be seen; try 'rdma trace wr'",
			state->silent_cqs, state->silent_cqs == 1 ? "CQ" : "CQs",
			writer_string(&names) ?: "");
	writer_free(&names);
}
