/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who owns an object. The kernel names the thread that made it, while that
 * lives. Failing that we go by its PD and its context, and last by who has the
 * device open. Those take listings, which are made only when first needed.
 */
#ifndef OBJ_OWNER_H
#define OBJ_OWNER_H

#include "obj/resource.h"

enum owner_kind {
	OWNER_UNKNOWN,
	OWNER_PROCESS,
	OWNER_KERNEL,
};

struct owner {
	enum owner_kind kind;
	bool is_inferred;
	u32 pid;	    /* the process, not the thread */
	const char *module; /* lasts as long as the object's record */
};

/* For one device. Set @session and @device, and zero the rest. */
struct owners {
	struct session *session;
	const struct device *device;

	bool has_contexts, has_consumers;
	bool contexts_are_unlisted; /* so only those with a PD or CQ are known */
	struct map contexts;	    /* struct context, by ctxn */
	struct map pds;		    /* struct parent, by pdn */
	struct map consumers;	    /* module names, by lqpn */
};

int owners_find(struct owners *owners, const struct object *object, struct owner *owner);
void owners_free(struct owners *owners);

/* The process of the thread @id, which the user gave; fails if there is none. */
int process_find(struct session *session, u64 id, u32 *pid);

#endif
