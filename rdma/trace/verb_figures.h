/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures of each process: printed for each interval, and once more when it has ended. */
#ifndef RDMA_TRACE_VERB_FIGURES_H
#define RDMA_TRACE_VERB_FIGURES_H

#include "bpf/verb_figures.h"
#include "rdma/trace/tracer.h"

/* clang-format off */
#define FIGURES_MEASURE { "the end of processes", "ib_core", NAME_LIST("process_end") }

/* For a ROW() whose `stats` have a struct figures_identity `of`. */
#define FIGURES_FIELDS \
	{ "ifindex", KIND_UINT, ROW(stats.of.device.index), .get = number_get, \
	  .flags = FIELD_JSON_ONLY, .help = "index of the device" }, \
	{ "ifname", KIND_TEXT, ROW(stats.of.device.name), .before = "dev ", \
	  .help = "name of the device" }, \
	{ "pid", KIND_UINT, ROW(stats.of.owner), .get = owner_get_pid, \
	  .help = "the process" }, \
	{ "comm", KIND_OWNER, ROW(stats.of.owner), .get = owner_get_comm, \
	  .help = "its name" }, \
	JOB_FIELDS(ROW(stats.of.owner))
/* clang-format on */

/* It must be the first member of the tracer's state. */
struct figures {
	size_t size; /* of an entry */
	void (*subtract)(void *later, const void *earlier);
	/* @news is what has been added since the last call, which may be nothing. */
	int (*put)(struct trace *trace, const struct figures_key *key, const void *news);

	struct map reported; /* by key: the entry at the end of the last interval */
	u64 swept_at;
};

int figures_tick(struct trace *trace);
int figures_report(struct trace *trace);
void figures_free(struct figures *figures);

#endif
