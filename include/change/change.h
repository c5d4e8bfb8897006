/* SPDX-License-Identifier: GPL-2.0-only */
/* All that we can change in the kernel. Each failure is put into its real cause. */
#ifndef CHANGE_CHANGE_H
#define CHANGE_CHANGE_H

#include "port/counter_mode.h"

/* device.c */
int device_add_smi(struct session *session, const char *name, const struct device *parent);
int device_delete_smi(struct session *session, const struct device *device);
int device_rename(struct session *session, const struct device *device, const char *name);
/* @netns is a name under /var/run/netns, a path or a process id. */
int device_move(struct session *session, const struct device *device, const char *netns);
int device_set_moderation(struct session *session, const struct device *device, bool adaptive);

/* link.c */
int link_add(struct session *session, const char *name, const char *type, const char *netdev);
/* Warns first if the kernel is going to wait for processes that have it open. */
int link_delete(struct session *session, const struct device *device);

/* system.c */
int system_set_netns(struct session *session, bool shared);
int system_set_privileged_qkey(struct session *session, bool on);

/* frmr.c */
struct frmr_key {
	u64 vendor_key, num_dma_blocks, access_flags, ats;
};

int frmr_parse_key(const char *text, struct frmr_key *key);
int frmr_set_aging(struct session *session, const struct device *device, u32 seconds);
int frmr_set_pinned(struct session *session, const struct device *device,
		    const struct frmr_key *key, u32 count);

/* counters.c */
/* Turn on those in the comma list @names, which may be NULL, and the others off. */
int optional_counters_set(struct session *session, const struct scope *port, const char *names);
/* On every port in @scope, or on none. No criteria turns auto mode off. */
int counter_mode_set(struct session *session, const struct scope *scope,
		     const struct counter_mode *mode);

/* bind.c */
/* With @lqpn as VALUE_UNKNOWN, unbind all its QPs. */
int counter_unbind(struct session *session, const struct scope *port, u32 cntn, u64 lqpn);

/* Just one is set. The first two mean what the filters of those names do. */
struct qp_choice {
	const char *job, *cgroup;
	u32 pid;
	bool all;
};

/* bind_all.c */
/*
 * Bind all of @qps, or none: to the set @cntn, or with VALUE_UNKNOWN to new ones.
 * @sink, which may be NULL, gets a record for each set.
 */
int counter_bind_all(struct session *session, const struct scope *port, const struct ranges *qps,
		     u64 cntn, struct sink *sink);
/* The same for those of the chosen QPs that are not in the set @cntn yet. */
int counter_join(struct session *session, const struct scope *port, const struct qp_choice *choice,
		 u32 cntn, struct sink *sink);

/* bind_chosen.c */
/* Both pass over QPs that need no change, and give @sink a record for each set. */
int counter_bind_chosen(struct session *session, const struct scope *port,
			const struct qp_choice *choice, struct sink *sink);
int counter_unbind_chosen(struct session *session, const struct scope *port,
			  const struct qp_choice *choice, struct sink *sink);

#endif
