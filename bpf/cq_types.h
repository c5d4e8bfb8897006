/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's structs behind a completion channel; see kernel_types.h. */
#ifndef CQ_TYPES_H
#define CQ_TYPES_H

#include "kernel_types.h"

struct file {
	void *private_data;
} __relocated;

struct ib_uobject {
	__u64 user_handle;
} __relocated;

struct ib_uevent_object {
	struct ib_uobject uobject;
} __relocated;

struct ib_ucq_object {
	struct ib_uevent_object uevent;
	struct list_head comp_list;
	__u32 comp_events_reported;
} __relocated;

struct ib_uverbs_event_queue {
	int is_closed;
} __relocated;

struct ib_uverbs_completion_event_file {
	struct ib_uverbs_event_queue ev_queue;
} __relocated;

#endif
