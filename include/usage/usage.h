/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process, cgroup, user or device holds. */
#ifndef USAGE_USAGE_H
#define USAGE_USAGE_H

#include "obj/owner.h"
#include "sys/job.h"
#include "sys/limits.h"

enum usage_by {
	BY_PROCESS,
	BY_CGROUP,
	BY_USER,
	BY_DEVICE
};

/* The first four are those of enum usage_by. */
enum usage_kind {
	USAGE_PROCESS,
	USAGE_CGROUP,
	USAGE_USER,
	USAGE_DEVICE,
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
	USAGE_LISTINGS
};

/* The name of a kind, as `resource show` has it. */
const char *usage_object_name(enum usage_object kind);

/* A figure that does not apply, or cannot be known, is VALUE_UNKNOWN. */
struct usage {
	enum usage_kind kind;
	char *name; /* of the process, cgroup, user, device or module; may be empty */
	u64 pid, uid;
	char *cgroup;
	struct job job;

	u64 objects[USAGE_OBJECTS];
	u64 qps_in_error;
	u64 inferred; /* objects whose creating thread is gone or out of sight */
	u64 mr_bytes;
	struct memlock memlock;		       /* for several processes, only their pinned bytes */
	u64 cgroup_headroom[CGROUP_RESOURCES]; /* the least on the devices that it uses */
	u64 tx_bytes, rx_bytes; /* of the counter sets that only its QPs are bound to */
	/* Why the kernel did not list a kind on some device that it uses; else NULL. */
	const char *unlisted[USAGE_LISTINGS];

	/* While collecting */
	const struct device *last_device;
	bool traffic_is_partial;
	struct usage *next;
};

/* A kind of object that the kernel would not list on a device. */
struct usage_gap {
	const struct device *device;
	enum usage_object kind;
	bool is_lasting; /* the kernel or the driver never does */
	bool is_repeat;	 /* an earlier gap has the same reason */
	char *reason;
};

struct usage_query {
	enum usage_by by;
	struct scope scope;
	u32 pid; /* only this process's objects, unless 0 */
};

/* Without a pid in the query, the rows add up to all that the kernel lists. */
struct usage_report {
	struct usage **rows; /* largest first */
	size_t count;
	struct usage_gap *gaps;
	size_t gap_count;
};

/* Its records' data is a struct usage. */
extern const struct schema usage_schema;

/* A refusal is no failure, but a gap. Free @report even after a failure. */
int usage_collect(struct session *session, const struct usage_query *query,
		  struct usage_report *report);
void usage_report_free(struct usage_report *report);
/* One warning that gives the reasons for all gaps, if there are any. */
void usage_warn_of_gaps(const struct usage_report *report);
/* Of the kinds that are known. */
u64 usage_total_objects(const struct usage *usage);

/* Between the files of lib/usage */

struct usage_rows {
	struct session *session;
	const struct usage_query *query;
	struct usage_report *report;
	struct map by_name, by_pid;
	struct usage ignored; /* for what the query leaves out */
};

/* The row to charge for an object of @owner on @device; NULL if out of memory. */
struct usage *usage_row(struct usage_rows *rows, const struct device *device,
			const struct owner *owner);

/* Note the refusal @err, which is the last error. */
int usage_add_gap(struct usage_report *report, const struct device *device, enum usage_object kind,
		  int err);
/* Tell each row that uses @device of the gaps there. */
void usage_mark_rows(const struct usage_report *report, const struct device *device,
		     bool has_counter_sets);
/* At the end: what a gap has left too low becomes unknown. */
void usage_drop_partial_sums(struct usage *row);

#endif
