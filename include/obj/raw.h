/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's binary context of an object. */
#ifndef OBJ_RAW_H
#define OBJ_RAW_H

#include "obj/resource.h"

/* Put a record with @object's id and context, unless it has gone meanwhile. */
int raw_put(const struct resource *resource, struct object *object, struct sink *sink);

#endif
