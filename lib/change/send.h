/* SPDX-License-Identifier: GPL-2.0-only */
/* Sending a change, which only the live host takes, and what the changes share. */
#ifndef LIB_CHANGE_SEND_H
#define LIB_CHANGE_SEND_H

#include "change/change.h"
#include "live/live.h"

/* Waits for the acknowledgement. -ENODEV if @device, which may be NULL, is gone. */
int change_send(struct session *session, const struct device *device, struct request *request);
/* For a change that has a reply in its place. */
int change_exchange(struct session *session, struct request *request, struct span *reply);

/* Refuse a name that the kernel would reject or alter. */
int device_check_name(const char *name, size_t size);
/* After the kernel has said that @name is in use. */
int device_name_taken(struct session *session, const char *name);

#endif
