/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A BPF program built on bpf/common.h, in the kernel. Nothing is pinned, so all
 * of it goes when the process does.
 */
#ifndef LOADER_BPF_H
#define LOADER_BPF_H

#include "base/types.h"
#include "bpf/layout.h"
#include "bpf/tracer.h"

struct bpf_map;
struct hook;
struct probe;

/* A negative result stops the caller, which returns it. */
typedef int probe_event_fn(void *context, void *event, size_t size);

/* Can we trace @module at all? If not, the message says what to do. */
int probe_check(const char *module);

#define NAME_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum measure_rank {
	MEASURE_DETAIL,	   /* adds to the records of the others */
	MEASURE_EXTRA,	   /* has records of its own */
	MEASURE_MAIN,	   /* a trace needs one of these */
	MEASURE_ESSENTIAL, /* and all of these */
};

/* Hooks that work together. If one cannot be had, a warning says so and none is attached. */
struct probe_measure {
	const char *what;   /* completes "not traced: ..." */
	const char *module; /* that has the hooks */
	/* NAME_LIST() in the order of attaching. Of "a|b", any will do, and all are tried. */
	const char *const *hooks;
	enum measure_rank rank;
	u32 needs;	       /* parts of the layout */
	u32 unless;	       /* it is a stand-in, and not needed where these parts are known */
	const bool *is_wanted; /* if given and false, it is left out in silence */
	bool is_if_loaded;     /* and so it is if its module is not loaded */
};

struct probe_config {
	const void *image; /* an ELF file */
	size_t image_size;
	const struct probe_measure *measures; /* an empty row ends them */
	u32 layout_parts;		      /* that the program reads */
	struct trace_filter filter;
	const void *settings; /* may be NULL */
	size_t settings_size;
	u32 ring_bytes; /* 0 for the program's own choice */
	u32 table_size; /* for the maps that give no max_entries */
	probe_event_fn *on_event;
	void *context;
};

/* Load the program and attach its hooks, with the gate closed. */
int probe_open(struct probe **opened, const struct probe_config *config);
void probe_close(struct probe *probe);
bool probe_is_attached(const struct probe *probe, const char *name);
/* For an attached hook that is no longer needed. What it has missed is no loss. */
void probe_detach(struct probe *probe, const char *name);
/* Is there a measure, of more than details, that was wanted and could not be had? */
bool probe_is_partial(const struct probe *probe);
bool probe_knows(const struct probe *probe, u32 layout_parts);
int probe_set_gate(struct probe *probe, bool is_open);

/* Readable when many events are waiting. */
int probe_event_fd(const struct probe *probe);
/* Returns after a ringful at most, so that a flood cannot keep the caller from stopping. */
int probe_read_events(struct probe *probe);

/* What the programs had to drop, and how often the kernel skipped one that was already running. */
int probe_losses(const struct probe *probe, struct losses *losses, u64 *skipped);
/* For the end: a kprobe notices a missed return at the thread's next call, which may never come. */
u64 probe_count_unreturned(const struct probe *probe);

/* For bpf_table.c and bpf_demand.c */
const struct hook *probe_hook(const struct probe *probe, const char *name);
struct bpf_map *probe_map(const struct probe *probe, const char *name);
/* Sets the message "cannot @action the BPF program", with libbpf's reason. */
int libbpf_failed(const char *action);

#endif
