/* SPDX-License-Identifier: GPL-2.0-only */
/* Devices: listing and changing them. Each failure is put into its real cause. */
#ifndef OBJ_DEVICE_H
#define OBJ_DEVICE_H

#include <sys/types.h>

#include "obj/object.h"

extern const struct schema device_schema;

/* "ib", "roce", "iw", "opa" or "usnic"; NULL if the kernel does not say. */
const char *device_protocol(const struct device *device);
bool device_speaks(const struct device *device, const char *protocol);
int device_list(struct session *session, const struct scope *scope, struct sink *sink);

int device_add_smi(struct session *session, const char *name, const struct device *parent);
int device_delete_smi(struct session *session, const struct device *device);
int device_rename(struct session *session, const struct device *device, const char *name);
/* @netns is a name under /var/run/netns, a path or a process id. */
int device_move(struct session *session, const struct device *device, const char *netns);
int device_set_moderation(struct session *session, const struct device *device, bool adaptive);

/* Refuse a name that the kernel would reject or alter. */
int device_check_name(const char *name, size_t size);
/* After the kernel has said that @name is in use. */
int device_name_taken(struct session *session, const char *name);

/* A device's user verbs node. */
struct uverbs_node {
	dev_t number;
	char name[DEVICE_NAME_SIZE];
	u32 driver_id; /* RDMA_DRIVER_*; 0 if the kernel does not say */
	bool is_sim;   /* rdma_sim borrows rxe's driver id */
};

int device_uverbs(struct session *session, const struct device *device, struct uverbs_node *node);
/* "rxe" or "siw" for these two, which lack QP counters and cannot detach users; else NULL. */
const char *uverbs_soft_driver(const struct uverbs_node *node);

#endif
