/* SPDX-License-Identifier: GPL-2.0-only */
/* Settings of the RDMA subsystem as a whole. */
#ifndef OBJ_SYSTEM_H
#define OBJ_SYSTEM_H

#include "obj/object.h"

int system_show(struct session *session, struct sink *sink);
int system_netns_is_shared(struct session *session, bool *shared);
int system_has_monitor(struct session *session, bool *supported);

#endif
