/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process, cgroup, user, device or job holds. */
#ifndef USAGE_USAGE_H
#define USAGE_USAGE_H

#include "obj/owner.h"
#include "sys/job.h"
#include "sys/limits.h"

enum usage_by {
	BY_PROCESS,
	BY_CGROUP,
	BY_USER,
	BY_DEVICE,
	BY_JOB /* a process outside any job counts under its cgroup */
};

/* The first five are those of enum usage_by. */
enum usage_kind {
	USAGE_PROCESS,
	USAGE_CGROUP,
	USAGE_USER,
	USAGE_DEVICE,
	USAGE_JOB,
	USAGE_KERNEL,
	USAGE_UNATTRIBUTED,
};

enum usage_object {
	USAGE_CTX,
	USAGE_PD,
	USAGE_CQ,
	USAGE_QP,
	USAGE_MR,
	USAGE_SRQ,
	USAGE_CM_ID,
	USAGE_OBJECTS,

	USAGE_COUNTER = USAGE_OBJECTS, /* QP counter sets, which nobody is charged for */
	USAGE_LISTINGS,
	/* What else can be unknown */
	USAGE_LIMITS = USAGE_LISTINGS,
	USAGE_OWNERS,
	USAGE_MR_BYTES,
	USAGE_STALLS,
	USAGE_GAP_KINDS
};

/* The name of a kind, as `resource show` has it. */
const char *usage_object_name(enum usage_object kind);

/* A figure that does not apply, or cannot be known, is VALUE_UNKNOWN. */
struct usage {
	enum usage_kind kind;
	char *name; /* of the process, cgroup, user, device, job or module; may be empty */
	u64 pid, uid;
	char *cgroup;
	struct job job;

	u64 objects[USAGE_OBJECTS];
	u64 qps_in_error;
	u64 stalled_qps; /* unknown unless the query has a judge */
	u64 inferred;	 /* objects whose creating thread is gone or out of sight */
	u64 mr_bytes;
	struct memlock memlock;		       /* for several processes, only their pinned bytes */
	u64 cgroup_headroom[CGROUP_RESOURCES]; /* the least on the devices that it uses */
	u64 tx_bytes, rx_bytes, errors; /* of its own counter sets, if they have all its QPs */
	u64 uncounted_qps;		/* those that they lack */
	/* Why something is unknown on some device that it uses; else NULL. */
	const char *unlisted[USAGE_GAP_KINDS];

	/* While collecting */
	const struct device *last_device;
	const struct device *devx_device; /* where one of its processes has MRs and no QP */
	size_t set_count;
	bool pinned_is_partial;
	struct usage *next;
};

/* Something that is unknown on a device, such as a kind that the kernel would not list. */
struct usage_gap {
	const struct device *device;
	enum usage_object kind;
	bool is_lasting; /* it follows from the kernel, the driver or our namespaces */
	bool is_repeat;	 /* an earlier gap has the same reason */
	char *reason;
};

/* Which tables need not be listed again while their counts stay the same. */
enum usage_reuse {
	REUSE_NONE,
	REUSE_COSTLY, /* QPs that the firmware is asked for, for a few seconds */
	REUSE_QPS,    /* all QPs, since the caller has only just listed them */
	REUSE_ALL,
};

struct usage_query {
	enum usage_by by;
	struct scope scope;
	u32 pid;	    /* only this process's objects, unless 0 */
	bool omits_traffic; /* for each counter set, the kernel walks all QPs */
	enum usage_reuse reuse;
	/* 1 for a stalled QP, 0 for another, or a refusal; may be NULL. */
	int (*judge)(const void *context, const struct object *qp, u32 pid);
	const void *judge_context;
};

/* Without a pid in the query, the rows add up to all that the kernel lists. */
struct usage_report {
	struct usage **rows; /* largest first */
	size_t count;
	struct usage_gap *gaps;
	size_t gap_count;
	bool has_counter_sets;
	bool met_unreadable; /* the host had a gap meanwhile */
	struct map by_key;
};

/* Its records' data is a struct usage. */
extern const struct schema usage_schema;

/*
 * A refusal is no failure, but a gap. A device that goes is left out, and the rest is
 * whole, with -ENODEV. Free @report even after a failure.
 */
int usage_collect(struct session *session, const struct usage_query *query,
		  struct usage_report *report);
void usage_report_free(struct usage_report *report);
/* Give the reasons for all gaps, other than for unknown owners and stalls. */
void usage_warn_of_gaps(const struct usage_report *report);
/* Of the kinds that are known. */
u64 usage_total_objects(const struct usage *usage);

/* The same for an owner in every report. A process keeps it when it changes its name. */
u64 usage_key(const struct usage *usage);
/* The row of the owner that @other, from any report, is about; or NULL. */
const struct usage *usage_find(const struct usage_report *report, const struct usage *other);

/* Between the files of lib/usage */

struct usage_rows {
	struct session *session;
	const struct usage_query *query;
	struct usage_report *report;
	struct map by_name, processes;
	struct usage ignored; /* for what the query leaves out */
};

/* The row to charge for an object of @owner on @device; NULL if out of memory. */
struct usage *usage_row(struct usage_rows *rows, const struct device *device,
			const struct owner *owner);

/* Note the refusal @err, which is the last error. Returns its reason, or NULL if out of memory. */
const char *usage_add_gap(struct usage_report *report, const struct device *device,
			  enum usage_object kind, int err);
/* The same for one that concerns only @row. */
int usage_add_row_gap(struct usage_report *report, struct usage *row, const struct device *device,
		      enum usage_object kind, int err);
/* Tell each row that uses @device of the kinds that were not listed there. */
void usage_mark_rows(const struct usage_report *report, const struct device *device);
/* At the end: what a gap has left too low becomes unknown. */
int usage_finish_row(struct session *session, struct usage_report *report, struct usage *row);

#endif
