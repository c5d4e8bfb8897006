/* SPDX-License-Identifier: GPL-2.0-only */
/* Binding one QP, and unbinding it. */
#ifndef LIB_CHANGE_BIND_H
#define LIB_CHANGE_BIND_H

#include "change/change.h"

/* The kernel cannot send a set of about 2,700 QPs, and with it hides those that follow. */
#define SET_MAX_QPS 1024

struct binding {
	struct session *session;
	const struct device *device;
	u32 port;
	u64 lqpn, cntn;
};

/* These two return the kernel's errno. A cntn of VALUE_UNKNOWN becomes that of a new set. */
int binding_make(struct binding *binding);
int binding_break(const struct binding *binding);
/* These put that errno into its real cause, which takes a listing. */
int binding_why_not_made(const struct binding *binding, int err);
int binding_why_not_broken(const struct binding *binding, int err);

/* After a failure, whose message gets a word on it. */
void bindings_undo(const struct binding *made, size_t count);

/* Ask the kernel anew. VALUE_UNKNOWN for a QP that is not on the port. */
u64 binding_qp_state(const struct binding *binding);
bool binding_qp_is_gone(const struct binding *binding);
bool binding_set_is_gone(const struct binding *binding);
/* Fails if the port is in auto mode. */
int binding_check_mode(struct session *session, const struct scope *port);

/* counters.c: if the driver is known to have none, warn that @what will count nothing. */
void warn_without_qp_counters(struct session *session, const struct device *device,
			      const char *what);

#endif
