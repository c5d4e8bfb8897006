/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The job and rank of each process that the program has announced. They are read at
 * once and kept, because a record may come after its process has ended.
 */
#ifndef RDMA_TRACE_PROCESSES_H
#define RDMA_TRACE_PROCESSES_H

#include "base/writer.h"
#include "bpf/tracer.h"
#include "host/host.h"

struct process_facts {
	char job[32]; /* or empty */
	u64 rank;     /* or VALUE_UNKNOWN */
};

/* For a message: the first few of some processes. Zeroed, it is empty. */
struct process_names {
	struct traced_owner first[8];
	size_t count;
	bool has_more;
};

void process_names_add(struct process_names *names, const struct traced_owner *owner);
/* "a, pid 1; b, pid 2" */
void put_process_names(struct writer *writer, const struct process_names *names);

void processes_open(struct host *host);
int processes_learn(const struct traced_process *ids);
/* NULL if nothing is known. */
const struct process_facts *processes_find(const struct traced_owner *owner);
/* Now and then, forget those that have long ended. */
void processes_sweep(u64 now);
void processes_close(void);

#endif
