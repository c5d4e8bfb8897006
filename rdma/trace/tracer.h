/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracer is BPF programs, tables of fields and a few functions. The life cycle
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
#define TRACER_MAX_PROGRAMS 3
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

struct trace;

/* Takes what a program passed to event_send(). */
typedef int trace_event_fn(struct trace *trace, const void *event);

struct program {
	const void *(*image)(size_t *size); /* NAME_bpf__elf_bytes() */
	const char *module;		    /* the one that it cannot do without */
	const struct probe_measure *measures;
	u32 layout_parts;
	u32 ring_bytes;	      /* a power of two, if it needs more than the default */
	const void *settings; /* for its SETTINGS_SECTION */
	size_t settings_size;
	trace_event_fn *on_event;
};

struct loaded_program {
	struct trace *trace;
	const struct program *program;
	struct probe *probe;	   /* NULL while a recorder does without it */
	u64 modules, last_modules; /* digests: at its loading, and at the last check */
};

struct trace {
	const struct tracer *tracer;
	void *state; /* the tracer's own */
	struct cli *cli;
	struct trace_words words;
	struct trace_filter filter;
	struct followed_device followed;
	struct loaded_program programs[TRACER_MAX_PROGRAMS];
	size_t program_count;
	struct probe *probe; /* the first one's */
	u64 lost_earlier;    /* events, by programs that have been replaced */
	struct printer printer;
	struct perfetto perfetto; /* ignores what it is given unless a file was asked for */
	struct map tracks;	  /* for trace_track() */
	struct device_history devices;
	u32 table_size;	    /* for maps that leave it open; prepare() sets it */
	u64 started_ns;	    /* on clock_now() */
	u64 epoch_ns;	    /* what turns that into the time of day */
	bool is_over;	    /* the gate has closed: this report is the last */
	bool has_explained; /* a warning of the tracer's own says why it has no record */
};

struct tracer {
	const char *title;	     /* completes "Tracing ..." */
	const char *if_silent;	     /* the warning after a run without a record */
	const struct schema *schema; /* for help */
	struct program programs[TRACER_MAX_PROGRAMS];
	struct param params[TRACER_MAX_PARAMS]; /* its own words */
	/*
	 * A recorder is left on. It goes without the programs that it cannot have, follows
	 * modules as they come, and tells of its losses itself. It sees only the processes
	 * of its command, which it never ends.
	 */
	bool is_recorder;

	/* The rest may be NULL. Once the words are read, before the program is loaded: */
	int (*prepare)(struct trace *trace);
	/* Once all is attached, before the gate opens: */
	int (*start)(struct trace *trace);
	/* Once it is open, before the command is run: */
	int (*begin)(struct trace *trace);
	/* Several times a second, after the events so far: */
	int (*tick)(struct trace *trace);
	/* Before the gate closes: */
	int (*end)(struct trace *trace);
	/* After each interval and at the end: print what has gathered since the last call. */
	int (*report)(struct trace *trace);
	/* Before the programs are unloaded, also after a failure: */
	void (*stop)(struct trace *trace);
	/* Do its own words leave something out? */
	bool (*has_filter)(const struct trace *trace);
};

int trace_run(struct cli *cli, const struct tracer *tracer, void *state);
/* Read the tracer's words and the common ones. */
int trace_read_words(struct cli *cli, const struct tracer *tracer, struct trace_words *words);
/* For `slower`: microseconds, or a number with its unit, as a u64 of nanoseconds. */
int arg_microseconds(struct cli *cli, void *target);
/* Fill @trace->filter from the words. Fails if it cannot match. */
int trace_make_filter(struct trace *trace);
/* Does the filter admit this process as it is now? 0 is the kernel. */
bool trace_wants_process(const struct trace *trace, u32 pid);

/* programs.c */
/* Can they be loaded at all? */
int programs_check(const struct tracer *tracer);
/* Close them even after a failure. */
int programs_open(struct trace *trace);
/* For a recorder: load anew those whose modules have changed. Call it about once a second. */
int programs_renew(struct trace *trace);
int programs_set_gate(struct trace *trace, bool is_open);
int programs_read_events(struct trace *trace);
/* All events that have been dropped or skipped so far. */
int programs_count_lost(const struct trace *trace, u64 *count);
void programs_close(struct trace *trace);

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
int trace_verbs(struct cli *cli);
int trace_wr(struct cli *cli);

#endif
