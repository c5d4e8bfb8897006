/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracer is a BPF program, tables of fields and a few functions. The life cycle
 * in trace_run() does the rest: words, checks, loading, waiting and losses.
 */
#ifndef RDMA_TRACE_TRACER_H
#define RDMA_TRACE_TRACER_H

#include "base/clock.h"
#include "base/map.h"
#include "out/perfetto.h"
#include "rdma/cli/args.h"
#include "rdma/trace/devices.h"
#include "loader/bpf_table.h"

#define TRACER_MAX_PARAMS 8
/* Those of bpf/verb.h. */
#define VERB_HOOKS NAME_LIST("verb_ioctl_end", "verb_ioctl", "verb_write_end", "verb_write")

/* What the words that all tracers share have asked for. */
struct trace_words {
	struct scope scope;
	u64 pid;	  /* of any of its threads; 0 for any */
	const char *jobs; /* a comma list, or NULL for any */
	bool events;
	u64 interval_ns, duration_ns; /* 0 for none */
	const char *perfetto;	      /* or NULL */
	char **command;		      /* or NULL */
};

struct trace {
	const struct tracer *tracer;
	void *state; /* the tracer's own */
	struct cli *cli;
	struct trace_words words;
	struct trace_filter filter;
	struct followed_device followed;
	struct probe *probe;
	struct printer printer;
	struct perfetto perfetto; /* ignores what it is given unless a file was asked for */
	struct map tracks;	  /* for trace_track() */
	struct device_history devices;
	u32 table_size; /* for maps that leave it open; prepare() sets it */
	u64 started_ns; /* on clock_now() */
	u64 epoch_ns;	/* what turns that into the time of day */
	bool is_over;	/* the gate has closed: this report is the last */
};

struct tracer {
	const char *title;		    /* completes "Tracing ..." */
	const char *if_silent;		    /* the warning after a run without a record */
	const struct schema *schema;	    /* for help */
	const void *(*image)(size_t *size); /* NAME_bpf__elf_bytes() */
	const char *module;		    /* the one that it cannot do without */
	const struct probe_measure *measures;
	u32 layout_parts;
	u32 ring_bytes; /* a power of two, if it needs more than the default */

	/* Its own words, and what they fill for the program's SETTINGS_SECTION. */
	struct param params[TRACER_MAX_PARAMS];
	const void *settings;
	size_t settings_size;

	/* Take what the program passed to event_send(). */
	int (*on_event)(struct trace *trace, const void *event);
	/* The rest may be NULL. Once the words are read, before the program is loaded: */
	int (*prepare)(struct trace *trace);
	/* Once all is attached, before the gate opens: */
	int (*start)(struct trace *trace);
	/* Ten times a second, after the events so far: */
	int (*tick)(struct trace *trace);
	/* After each interval and at the end: print what has gathered since the last call. */
	int (*report)(struct trace *trace);
	/* Do its own words leave something out? */
	bool (*has_filter)(const struct trace *trace);
};

int trace_run(struct cli *cli, const struct tracer *tracer, void *state);
/* Read the tracer's words and the common ones. */
int trace_read_words(struct cli *cli, const struct tracer *tracer, struct trace_words *words);
/* Fill @trace->filter from the words. Fails if it cannot match. */
int trace_make_filter(struct trace *trace);
/* Does the filter admit this process as it is now? 0 is the kernel. */
bool trace_wants_process(const struct trace *trace, u32 pid);
/* Print a record of @time_ns, on clock_now(), and in text draw its histograms. */
int trace_put(struct trace *trace, const struct schema *schema, const void *data, u64 time_ns);

/* The track of that name, valid until the next call; NULL after error_no_memory(). */
__printf(2, 3) struct track *trace_track(struct trace *trace, const char *format, ...);
/* Slices must not overlap, so this one starts no earlier than the last has ended. */
void track_slice(struct track *track, const char *name, u64 start_ns, u64 duration_ns,
		 const struct record *details);
void track_instant(const struct track *track, const char *name, u64 time_ns,
		   const struct record *details);

/* For fields whose MEMBER() is a struct traced_owner. */
field_getter owner_get_pid;  /* KIND_UINT; absent for the kernel, and outside our namespace */
field_getter owner_get_comm; /* KIND_OWNER */
field_getter owner_get_job, owner_get_rank;
/* clang-format off */
#define JOB_FIELDS(member) \
	{ "job", KIND_TEXT, member, .get = owner_get_job, \
	  .help = "its Slurm job, pod or container" }, \
	{ "rank", KIND_UINT, member, .get = owner_get_rank, .help = "its rank in that job" }
/* clang-format on */
/* For a MEMBER() that may be NO_NUMBER. */
field_getter number_get;

int trace_cq(struct cli *cli);
int trace_cm(struct cli *cli);
int trace_qp(struct cli *cli);
int trace_mr(struct cli *cli);

#endif
