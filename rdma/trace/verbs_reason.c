// SPDX-License-Identifier: GPL-2.0-only
/* Why a verb has failed. An errno has many causes, so each needs evidence of its own. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "obj/device.h"
#include "obj/resource.h"
#include "obj/summary.h"
#include "rdma/trace/mr.h"
#include "rdma/trace/verbs.h"

/* The objects of one kind on a device. */
struct census {
	u64 taken_at;
	u64 count;		       /* 0 if it is not known */
	u32 tally_before, tally_after; /* as in struct verbs_call, around the count */
};

struct known_device {
	struct device_limits limits; /* 0 where they are not known */
	struct census of[VERBS_KINDS];
};

static u64 end_of(const struct verbs_call *call)
{
	return call->base.started_at + call->base.duration_ns;
}

/* Reading the limits opens the device, so that is done only once, and only if needed. */
static struct known_device *know_device(struct trace *trace, const struct verbs_call *call)
{
	const struct traced_device *traced = &call->base.device;
	struct verbs *verbs = trace->state;
	struct known_device *known = map_get(&verbs->devices, traced->index);
	const struct device *device;

	if (known)
		return known;
	device = history_find(&trace->devices, traced, call->base.started_at);
	known = device ? map_get_or_add(&verbs->devices, traced->index, sizeof(*known)) : NULL;
	if (known && device_read_limits(&trace->devices.session, device, &known->limits))
		warning("no failure is checked against the limits of %s: %s", traced->name,
			error_reason());
	return known;
}

static bool blame_size(struct writer *reason, const struct verbs_call *call,
		       const struct device_limits *limits)
{
	const struct verbs_sizes *sizes = &call->sizes;
	const bool has_bytes = call->kind == VERBS_MR && call->base.bytes != MR_UNKNOWN_SIZE;
	const struct {
		u64 asked, limit;
		const char *what, *name;
	} checks[] = {
		{ sizes->cqe, limits->cqe, "completions", "max_cqe" },
		{ sizes->send_wr, limits->qp_wr, "send requests", "max_qp_wr" },
		{ sizes->recv_wr, limits->qp_wr, "receive requests", "max_qp_wr" },
		{ sizes->send_sge, limits->sge, "SGEs for each send", "max_sge" },
		{ sizes->recv_sge, limits->sge, "SGEs for each receive", "max_sge" },
		{ sizes->srq_wr, limits->srq_wr, "receive requests", "max_srq_wr" },
		{ sizes->srq_sge, limits->srq_sge, "SGEs for each receive", "max_srq_sge" },
		{ has_bytes ? call->base.bytes : 0, limits->mr_size, "bytes", "max_mr_size" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		if (!checks[i].limit || checks[i].asked <= checks[i].limit)
			continue;
		put_format(reason, "it asks for %llu %s, and the device's maximum is %llu (%s)",
			   checks[i].asked, checks[i].what, checks[i].limit, checks[i].name);
		return true;
	}
	return false;
}

/* QP 0 and 1 are listed, but a driver need not count them against its limit. */
static u64 management_qps(const struct device *device)
{
	if (device_speaks(device, "iw"))
		return 0;
	return device_speaks(device, "roce") ? device->port_count : 2ULL * device->port_count;
}

static int read_tally(const struct trace *trace, const struct verbs_call *call, u32 *number)
{
	static const struct probe_table table = { "devices", sizeof(u64),
						  sizeof(struct verbs_tally) };
	struct verbs_tally tally = {};
	const int err = probe_lookup(trace->probe, &table, &(u64){ call->base.device.node },
				     &tally);

	*number = tally.of[call->kind];
	return err;
}

static struct census take_census(struct trace *trace, const struct verbs_call *call,
				 const struct resource *resource)
{
	const struct device *device = history_find(&trace->devices, &call->base.device, 0);
	struct census census = { .taken_at = clock_now() };
	struct tally tally;

	if (!device || read_tally(trace, call, &census.tally_before) ||
	    resource_tally(&trace->devices.session, device, resource, false, &tally) ||
	    tally.count == VALUE_UNKNOWN || read_tally(trace, call, &census.tally_after))
		return census;
	census.count = tally.count;
	if (call->kind == VERBS_QP)
		census.count -= min_u64(census.count, management_qps(device));
	return census;
}

/* As they were at the call, as far as is known. One census serves all failures before it. */
static u64 count_objects(struct trace *trace, struct known_device *known,
			 const struct verbs_call *call, const struct resource *resource)
{
	struct census *census = &known->of[call->kind];
	s32 before, after;
	s64 count;

	if (census->taken_at <= end_of(call))
		*census = take_census(trace, call, resource);
	before = (s32)(census->tally_before - call->device_tally);
	after = (s32)(census->tally_after - call->device_tally);
	count = (s64)census->count - (before > after ? before : after);
	return census->count && count > 0 ? (u64)count : 0;
}

static bool blame_count(struct trace *trace, struct writer *reason, const struct verbs_call *call,
			struct known_device *known)
{
	const struct {
		const struct resource *resource;
		const char *what;
		u64 limit;
	} kinds[] = {
		[VERBS_PD] = { &resource_pd, "PDs", known->limits.pd },
		[VERBS_CQ] = { &resource_cq, "CQs", known->limits.cq },
		[VERBS_QP] = { &resource_qp, "QPs", known->limits.qp },
		[VERBS_MR] = { &resource_mr, "MRs", known->limits.mr },
		[VERBS_SRQ] = { &resource_srq, "SRQs", known->limits.srq },
	}, *kind = &kinds[call->kind];
	u64 count;

	if (call->kind == VERBS_KINDS || !kind->limit)
		return false;
	if (call->held >= (s64)kind->limit) {
		put_format(reason, "the process holds %d %s", call->held, kind->what);
	} else {
		count = count_objects(trace, known, call, kind->resource);
		if (count < kind->limit)
			return false;
		put_format(reason, "by a count just after the call, %llu %s were in use", count,
			   kind->what);
	}
	put_format(reason, ", and the device's limit is %llu (max_%s)", kind->limit,
		   kind->resource->schema.name);
	return true;
}

/* Drivers differ in which of these codes they give for either. */
static const char *blame_device(struct trace *trace, struct writer *reason,
				const struct verbs_call *call)
{
	const int code = -call->base.error;
	struct known_device *known;

	if (call->base.obstacle != MR_ELSEWHERE ||
	    (call->kind == VERBS_KINDS && !call->sizes.cqe) ||
	    (code != EINVAL && code != ENOMEM && code != ENOSPC))
		return NULL;
	known = know_device(trace, call);
	if (!known)
		return NULL;
	if (blame_size(reason, call, &known->limits))
		return "size";
	return blame_count(trace, reason, call, known) ? "device_limit" : NULL;
}

/* What EBUSY means for a verb that frees an object. */
static const char *users_of(u64 verb)
{
	switch (verb) {
	case COMMAND_OF(DEALLOC_PD):
		return "the PD is still in use, as by a QP, an SRQ, an MR or an address handle";
	case COMMAND_OF(DESTROY_CQ):
		return "the CQ is still in use, as by a QP";
	case COMMAND_OF(DESTROY_SRQ):
		return "the SRQ is still in use by a QP";
	case COMMAND_OF(DESTROY_QP):
		return "the QP is still in use, as by a multicast group or a flow";
	case COMMAND_OF(DEREG_MR):
		return "the MR is still in use, as by a memory window";
	case COMMAND_OF(CLOSE_XRCD):
	case EX_COMMAND_OF(DESTROY_WQ):
	case EX_COMMAND_OF(DESTROY_RWQ_IND_TBL):
	case METHOD_OF(DM, DM_FREE):
	case METHOD_OF(COUNTERS, COUNTERS_DESTROY):
		return "the object is still in use by another";
	default:
		return NULL;
	}
}

static const char *blame_process(struct writer *reason, const struct verbs_call *call)
{
	if (call->base.error == -EBUSY && users_of(call->verb)) {
		put_string(reason, users_of(call->verb));
		return "in_use";
	}
	if (call->base.error == -EMFILE) {
		put_string(reason, "the process has reached its limit of open files (ulimit -n)");
		return "open_files";
	}
	return NULL;
}

const char *verbs_put_reason(struct trace *trace, struct writer *reason,
			     const struct verbs_call *call)
{
	const struct mr_call *base = &call->base;
	const char *cause = NULL;

	if (!strcmp(mr_cause(base), "other"))
		cause = blame_process(reason, call) ?: blame_device(trace, reason, call);
	if (cause)
		return cause;
	mr_put_reason(reason, base);
	if (base->obstacle == MR_IN_PINNING && base->error == -EFAULT) {
		put_format(reason,
			   ", such as GPU memory without a peer-memory client (address 0x%llx)",
			   base->pinning.address);
		return "address";
	}
	if (call->verb == COMMAND_OF(MODIFY_QP))
		put_string(reason, "; 'rdma trace qp' looks at the attributes");
	return mr_cause(base);
}
