/* SPDX-License-Identifier: GPL-2.0-only */
/* Which CQ lies at an address, and whether the user has asked for it. */
#ifndef CQ_IDENTITY_H
#define CQ_IDENTITY_H

#include "cq_table.h"
#include "identity.h"

/* Padding or a flag may happen to equal a smaller one. */
#define LEAST_TELLING_NUMBER 2

struct recorded_number {
	__u64 task; /* 0 once it is taken; newer kernels may switch tasks before that */
	__u32 cqn;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* From the record of the tracepoint that this CPU is in. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct recorded_number);
} cq_recorded SEC(".maps");

/* Once a record has borne out where the number lies, the command can spare us the records. */
volatile __u32 number_is_confirmed SEC(CQ_CONFIRMED_SECTION);
/* NOLINTEND(misc-definitions-in-headers) */

static __noinline void cq_read_tracked(struct tracked *tracked, const void *cq)
{
	tracked_read(tracked, cq, CQ, cq_res, TRACKED_CQ);
}

static __always_inline void identify(struct cq_identity *identity, const void *cq, bool is_user)
{
	const bool has_details = KNOWS(CQ) && !is_user;
	struct tracked tracked;

	device_read(&identity->device, POINTER(cq, cq_device));
	cq_read_tracked(&tracked, cq);
	identity->cqn = tracked.id;
	identity->is_user = is_user;
	owner_read(&identity->owner, &tracked);
	identity->poll_context = has_details ? NUMBER(cq, cq_poll_context) : CQ_UNKNOWN;
	identity->vector = has_details ? NUMBER(cq, cq_vector) : CQ_UNKNOWN;
}

/* A number that is not known yet passes, and is left to the command. */
static __noinline bool is_wanted(const void *cq)
{
	struct traced_device device;
	struct tracked tracked;

	if (!gate_is_open || !cq)
		return false;
	if (filters_by_device()) {
		device_read(&device, POINTER(cq, cq_device));
		if (!wants_device(&device))
			return false;
	}
	if (!filters_by_process() && settings.cqn == CQ_UNKNOWN)
		return true;
	cq_read_tracked(&tracked, cq);
	return wants_task(tracked.task) && (settings.cqn == CQ_UNKNOWN || tracked.id == NO_NUMBER ||
					    tracked.id == settings.cqn);
}

static __always_inline struct recorded_number *recorded_number(void)
{
	return bpf_map_lookup_elem(&cq_recorded, &(__u32){ 0 });
}

/*
 * Without BTF, the tracepoint has the last word on the number of a kernel CQ. Returns
 * it, or NO_NUMBER if there is no record.
 */
static __always_inline __u32 take_recorded_number(const void *cq)
{
	struct recorded_number *recorded = KNOWS(CQ) ? NULL : recorded_number();
	const __u32 offset = tail_offsets[TRACKED_CQ];
	const struct tracked_tail *tail = cq + offset;
	__u32 cqn;

	if (!recorded || !recorded->task || recorded->task != bpf_get_current_task())
		return NO_NUMBER;
	cqn = recorded->cqn;
	recorded->task = 0;
	if (offset && read_bytes(&tail->id, sizeof(tail->id)) != cqn)
		distrust_tracked_tail(TRACKED_CQ);
	else if (offset && cqn >= LEAST_TELLING_NUMBER)
		number_is_confirmed = true;
	return cqn;
}

#endif
