/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel says of a port. */
#ifndef OBJ_LINK_H
#define OBJ_LINK_H

#include "obj/object.h"

extern const struct schema link_schema;

int link_list(struct session *session, const struct scope *scope, struct sink *sink);

#endif
