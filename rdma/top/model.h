/* SPDX-License-Identifier: GPL-2.0-only */
/* What top knows of the host. Nothing here knows of the screen. */
#ifndef RDMA_TOP_MODEL_H
#define RDMA_TOP_MODEL_H

#include "conn/stalls.h"
#include "rdma/top/entry.h"

struct model {
	struct session *session;
	u64 device_index; /* of the only one to show, or VALUE_UNKNOWN */
	struct entries entries[PANES];
	struct history tx, rx; /* bytes, of all ports that count them */
	u64 gaps_digest;       /* of the last usage report */
	struct stalls stalls;
	const char *told_no_look; /* the last of their reasons that was a warning */
};

/* @device may be NULL. Call model_free() even after a failure. */
int model_init(struct model *model, struct session *session, const struct device *device);
/*
 * Read the ports, and then do as model_sample_owners(). What cannot be read is
 * a warning: only lack of memory is a failure.
 */
int model_sample(struct model *model, enum pane_id owners, u32 pid);
/* Read the processes, cgroups or jobs, and the QPs of @pid unless that is 0. */
int model_sample_owners(struct model *model, enum pane_id owners, u32 pid);
void model_free(struct model *model);

/* qps.c */
int qps_read(struct model *model, const struct scope *scope, u32 pid);

#endif
