/* SPDX-License-Identifier: GPL-2.0-only */
/* The addresses of an object of resource_cm_id. */
#ifndef OBJ_CM_ID_H
#define OBJ_CM_ID_H

#include "obj/object.h"

/* An IP address, as a GID holds it, or a GID. */
struct endpoint {
	struct in6_addr address;
	u16 port;
};

/* The one in the attribute @type. False if it has none, or it is of an unknown family. */
bool cm_id_endpoint(const struct object *id, u16 type, struct endpoint *endpoint);

#endif
