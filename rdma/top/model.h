/* SPDX-License-Identifier: GPL-2.0-only */
/* What top knows of the host. Nothing here knows of the screen. */
#ifndef RDMA_TOP_MODEL_H
#define RDMA_TOP_MODEL_H

#include "obj/port.h"
#include "usage/usage.h"
#include "rdma/top/entry.h"

enum subject {
	SUBJECT_PORTS,
	SUBJECT_PROCESSES,
	SUBJECT_CGROUPS,
	SUBJECT_QPS,
	SUBJECTS
};

/* Set @session, and zero the rest. */
struct model {
	struct session *session;
	struct entries entries[SUBJECTS];
	struct history tx, rx; /* bytes, of all ports that count them */
	struct ports ports;    /* the last reading, to tell which error counter moved */
	u64 gaps_digest;       /* of the last usage report */
};

/*
 * Read the ports, and then do as model_sample_owners(). What cannot be read is
 * a warning: only lack of memory ends the watch.
 */
int model_sample(struct model *model, enum subject owners, u32 pid);
/* Read the processes or the cgroups, and the QPs of @pid unless that is 0. */
int model_sample_owners(struct model *model, enum subject owners, u32 pid);
void model_free(struct model *model);

/* qps.c */
int qps_read(struct session *session, u32 pid, struct entries *entries);

#endif
