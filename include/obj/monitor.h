/* SPDX-License-Identifier: GPL-2.0-only */
/* Devices coming and going, as the kernel announces them. */
#ifndef OBJ_MONITOR_H
#define OBJ_MONITOR_H

#include "obj/object.h"

/* Put a record for each event, until the sink or the socket fails. First, call @on_start. */
int monitor_events(struct session *session, struct sink *sink, void (*on_start)(void *context),
		   void *context);

#endif
