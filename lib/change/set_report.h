/* SPDX-License-Identifier: GPL-2.0-only */
/* What `bind` and `unbind` tell of a counter set. */
#ifndef LIB_CHANGE_SET_REPORT_H
#define LIB_CHANGE_SET_REPORT_H

#include "obj/session.h"

/* Whose QPs share a set. One of these is given; the pid is 0 otherwise. */
struct set_owner {
	const char *job, *cgroup, *module;
	u32 pid;
};

struct set_report {
	u32 ifindex, port;
	const char *ifname;
	u64 cntn;
	struct set_owner owner;
	u64 added, kept, removed; /* QPs; VALUE_UNKNOWN is left out */
	struct ranges waiting;
};

struct set_report set_report_empty(const struct scope *port, u64 cntn);
/* Count a QP that was bound just now, in @state. */
int set_report_add(struct set_report *report, u32 lqpn, u64 state);
/* The same for one that was bound by hand before. */
int set_report_keep(struct set_report *report, u32 lqpn, u64 state);
/* Also warns of the binds that wait. @sink may be NULL. */
int set_report_put(const struct set_report *report, struct sink *sink);

#endif
