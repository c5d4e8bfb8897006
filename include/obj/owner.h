/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who owns an object, for every command. The kernel names the thread that made it,
 * while that lives. Failing that we go by its QPs, its PD and its context, and last by
 * who has the device open. Those take listings, which are made only when first needed.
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
	u32 thread;	    /* that made the object; 0 if the process is inferred */
	u32 pid;	    /* the process that holds it, which decides user, cgroup and job */
	const char *module; /* that uses it; lasts as long as the object's record */
};

int owner_find(const struct object *object, struct owner *owner);
/* Drop what has been learnt of objects and threads, since their ids get reused. */
void owners_forget(struct session *session);

/* The process of the thread @id, which the user gave; fails if there is none. */
int process_find(struct session *session, u64 id, u32 *pid);

#endif
