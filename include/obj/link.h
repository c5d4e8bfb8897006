/* SPDX-License-Identifier: GPL-2.0-only */
/* Ports, and the software devices that sit on a netdev. */
#ifndef OBJ_LINK_H
#define OBJ_LINK_H

#include "obj/object.h"

extern const struct schema link_schema;

int link_list(struct session *session, const struct scope *scope, struct sink *sink);
int link_add(struct session *session, const char *name, const char *type, const char *netdev);
/* Warns first if the kernel is going to wait for processes that have it open. */
int link_delete(struct session *session, const struct device *device);

#endif
