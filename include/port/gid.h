/* SPDX-License-Identifier: GPL-2.0-only */
/* GID tables, as the caller's network namespace can use them. */
#ifndef PORT_GID_H
#define PORT_GID_H

#include "port/port.h"
#include "sys/netdev.h"

enum gid_type {
	GID_IB,
	GID_ROCE_V1,
	GID_ROCE_V2,
	GID_IWARP
};

struct gid {
	const struct device *device;
	u32 port, index;
	struct in6_addr raw;
	char text[sizeof("0000:0000:0000:0000:0000:0000:0000:0000")];
	enum gid_type type;
	char netdev[IFNAMSIZ];		/* may be empty */
	char address[INET6_ADDRSTRLEN]; /* for RoCE */
	bool netdev_has_address;
};

struct gids {
	struct gid *list;
	size_t count;
	struct map tables;	/* the ports whose table was read whole */
	struct map shared;	/* those that have a routable one in another namespace */
	struct netdevs netdevs; /* at that time */
};

/* Its records' data is a struct gid. */
extern const struct schema gid_schema;
extern const struct names gid_type_names;

/*
 * Complete @gid, which has its device, port and index, from sysfs. Its netdev may be another
 * namespace's. -ENODATA if the entry is empty, -ENOENT if there is none; no message is set.
 */
int gid_read(const struct session *session, struct gid *gid);
/* GIDs on netdevs of other namespaces are left out. Free @gids even after a failure. */
int gids_read(struct session *session, const struct scope *scope, struct gids *gids);
bool gids_has_table(const struct gids *gids, const struct device *device, u32 port);
bool gids_serve_others(const struct gids *gids, const struct device *device, u32 port);
void gids_free(struct gids *gids);
int gid_list(struct session *session, const struct scope *scope, struct sink *sink);
/* Put the GID by which to reach @address, or fail saying why there is none. */
int gid_for_destination(struct session *session, const char *address, struct sink *sink);

#endif
