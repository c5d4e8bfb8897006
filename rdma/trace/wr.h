/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of `rdma trace wr` share. */
#ifndef RDMA_TRACE_WR_H
#define RDMA_TRACE_WR_H

#include "obj/listing.h"
#include "rdma/trace/processes.h"
#include "rdma/trace/tracer.h"
#include "rdma/trace/wr_window.h"

/* A process that has a device open. */
struct target {
	struct traced_owner owner;
	struct finder finder;
	bool has_qp, has_ended;
	bool is_refused;	      /* a warning has said why it cannot be watched */
	bool has_record;	      /* any of its QPs, at any time */
	size_t watched_count;	      /* of its functions, in this window */
	u64 known_since;	      /* when its first functions were found */
	u64 watched_since;	      /* or 0 */
	u64 watched_ns;		      /* in earlier windows */
	u64 reported_at, reported_ns; /* the last interval's end, and the time watched by then */
	bool is_listed;		      /* netlink shows a QP of its, on a device that is wanted */
	bool has_bypassed;
};

struct wr_trace {
	struct wr_settings settings;
	struct window window;
	struct finder rehearsed;
	enum uprobe_hazard hazard;
	bool probes_everyone; /* or else each process gets probes of its own */
	struct map listed;    /* by device and number: the QPs as they were at the start */
	struct map targets;   /* by pid */
	struct unready *unready;
	size_t unready_count;
	struct map reported; /* by a digest of its key: a QP's figures at the last interval's end */
	u64 opened_at;	     /* since when the probes for everyone are on */
	u64 looked_at;	     /* for functions, in the last tick */
	u64 new_objects;     /* since destroyed QPs last left the table */
	u64 now;	     /* of the report that is being made */
	bool had_break;	     /* the budget has closed a window */
	struct silences {
		struct process_names without_qp, bypassing, idle, unwatched;
	} silent;
};

/* What a QP did in one interval, or in the whole trace. */
struct wr_summary {
	const char *type, *note;
	u64 time_ns, probe_ns;
	u32 qp_number;
	double sampled_fraction;
	struct wr_stats stats;
};

/* wr_hazard.c */
enum uprobe_hazard hazard_find(struct host *host);
/* Fails if a return probe could end that process. */
int hazard_check(struct host *host, enum uprobe_hazard hazard, u32 pid);

/* wr_targets.c */
/* Find the processes that have a device open. */
int targets_find(struct trace *trace);
/* What went before the gate opened does not count as watched. */
void targets_begin(struct trace *trace);
int targets_take_object(struct trace *trace, const struct wr_object *object);
/* Look again at objects that were not ready, and watch whom the budget allows. */
int targets_tick(struct trace *trace);
/* Warn, once, if the budget has closed the window. */
void targets_note_break(struct wr_trace *state);
/* How much of the time since the last target_mark() it was watched, or 0 if that is not known. */
double target_fraction(struct wr_trace *state, const struct target *target);
void target_mark(struct wr_trace *state, struct target *target);
void target_free(void *target);

/* wr_table.c */
int table_report(struct trace *trace);
/* Report the QPs that have gone, and forget them and the processes that have ended. */
int table_sweep(struct trace *trace);

/* wr_listed.c */
/* Put those of the wanted devices. The keys tell them apart. */
int list_qps(struct trace *trace, struct sink *sink);
u64 qp_key(u32 device_index, u32 number);
u64 listed_key(const struct object *qp);

/* wr_silence.c */
/* How many QPs the filters admit. */
u64 silence_count_qps(struct trace *trace);
/* Note how far each QP has sent; at the end, which have sent more; then, which had no record. */
void silence_begin(struct trace *trace);
void silence_end(struct trace *trace);
void silence_judge(struct trace *trace);
void silence_note_record(struct wr_trace *state, const struct wr_summary *summary);
/* Keep the name of a target that has had no record, under what we know of the reason. */
void silence_explain(struct trace *trace, const struct target *target);
void silence_warn(const struct wr_trace *state);

/* wr_fields.c */
extern const struct schema wr_summary_schema;

int wr_put_summary(struct trace *trace, struct wr_summary *summary);
int wr_put_completion(struct trace *trace, const struct wr_completion *completion);

#endif
