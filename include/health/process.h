/* SPDX-License-Identifier: GPL-2.0-only */
/* The facts about a process that the doctor was asked about. */
#ifndef HEALTH_PROCESS_H
#define HEALTH_PROCESS_H

#include "health/choice.h"
#include "sys/limits.h"

/* The libraries in a process's root. The lists are those of folders; NULL if there is none. */
struct verbs_libraries {
	bool is_known, has_libibverbs;
	char *providers, *drivers;
	bool is_private; /* it lies outside the system's folders, and so does its list of drivers */
};

/* What it holds on a device that it has open. */
struct holding {
	bool is_used; /* it has QPs or MRs; QPs made through DEVX are not listed */
};

struct process_facts {
	u32 pid;
	char name[64];
	struct job job;
	bool is_elsewhere; /* than the network namespace that was looked at */
	struct memlock memlock;
	struct allowance allowances[ALLOWANCES];
	struct choice choices[LIBRARIES];
	struct ranges cpus;  /* that it may run on; none if unknown */
	char *libibverbs;    /* the folder of the one that it has mapped, or NULL */
	struct map holdings; /* by the device's index */

	/* From process_probe() */
	char *denied;	      /* the answer to SOURCE_DENIED, or NULL */
	char *nodes;	      /* the entries of its NODE_FOLDER; NULL if that is unknown */
	bool has_other_files; /* than ours */
	struct verbs_libraries libraries;
};

/* These set only what they can read, and the rest is a gap of the host. */
int process_read(struct session *session, struct process_facts *process);
/* What would happen if it opened a device. That takes a child process. */
void process_probe(struct host *host, struct process_facts *process);
void process_free(struct process_facts *process);

#endif
