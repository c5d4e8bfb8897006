/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's binary context of an object. */
#ifndef OBJ_RAW_H
#define OBJ_RAW_H

#include "obj/resource.h"

/* *@context lasts until the session fetches something else. -ENOENT if @object has gone. */
int raw_read(const struct resource *resource, const struct object *object, u64 id,
	     struct span *context);
/* Put a record with the id and context of @object, made of @attrs, unless it has gone. */
int raw_put(const struct resource *resource, struct object *object, struct span attrs,
	    struct sink *sink);

#endif
