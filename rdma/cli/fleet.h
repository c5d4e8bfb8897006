/* SPDX-License-Identifier: GPL-2.0-only */
/* Snapshots that the user has named, and running something on each. One is in memory at a time. */
#ifndef RDMA_CLI_FLEET_H
#define RDMA_CLI_FLEET_H

#include "obj/session.h"
#include "snapshot/replay.h"

/* Zeroed, it is empty. */
struct fleet {
	char **paths;
	size_t count;
	bool is_many; /* also if a folder held only one */

	const char *path; /* of the one in memory */
	struct snapshot snapshot;
	struct replay replay;
};

/* A file, "-", or a folder for all files in it that are not hidden. */
int fleet_add(struct fleet *fleet, const char *path);
/* Have @session answer from the first frame of snapshot @index. */
int fleet_open(struct fleet *fleet, size_t index, struct session *session);
/*
 * Warn of what @host failed to read. Returns @result, or a failure if the answer may
 * have taken for absent what a snapshot lacks.
 */
int fleet_check_gaps(struct fleet *fleet, struct host *host, int result);
void fleet_free(struct fleet *fleet);

/* As a command returns; it sets *@stop if the other hosts need no visit. */
typedef int host_fn(struct fleet *fleet, void *context, bool *stop);

struct fleet_outcome {
	size_t answered, failed;
	int status; /* the highest that was no failure */
};

/* Keeps failures and warnings for later. Only a failure that comes with *@stop is returned. */
int fleet_visit(struct fleet *fleet, struct session *session, host_fn *visit, void *context,
		struct fleet_outcome *outcome);
/* Each once, with its hosts. */
void fleet_print_messages(void);

/* The name of the host that is being visited, whatever the record. */
extern const struct field host_field;
/* For records that are put after the visits. */
void fleet_speak_of(const char *host);

#endif
