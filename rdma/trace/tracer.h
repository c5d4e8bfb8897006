/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracer is a BPF program, a table of fields and two functions. The life cycle
 * in trace_run() does the rest: words, checks, loading, waiting and losses.
 */
#ifndef RDMA_TRACE_TRACER_H
#define RDMA_TRACE_TRACER_H

#include "rdma/cli.h"
#include "sys/bpf.h"

struct trace {
	const struct tracer *tracer;
	struct probe *probe;
	struct printer printer;
};

struct tracer {
	const char *subject;		    /* completes "Tracing ..." */
	const char *if_silent;		    /* the warning after a run without a record */
	const char *module;		    /* the one whose hooks it uses */
	const struct schema *schema;	    /* for help */
	const void *(*image)(size_t *size); /* NAME_bpf__elf_bytes() */

	/* Take what the program passed to event_send(). */
	int (*on_event)(struct trace *trace, const void *event);
	/* Print what the program's tables hold. */
	int (*report)(struct trace *trace);
};

int trace_run(struct cli *cli, const struct tracer *tracer);
/* Print a record, and in text draw its histograms. */
int trace_put(struct trace *trace, const struct schema *schema, const void *data);

int trace_cq(struct cli *cli);

#endif
