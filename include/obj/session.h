/* SPDX-License-Identifier: GPL-2.0-only */
/* What one command knows of its host: the devices and the tasks. */
#ifndef OBJ_SESSION_H
#define OBJ_SESSION_H

#include <errno.h>

#include "record/record.h"
#include "sys/task.h"

#define PORT_NONE UINT32_MAX /* only objects that have no port */

/* What a command applies to. Zeroed, that is everything. */
struct scope {
	const struct device *device;
	u32 port;
};

struct session {
	struct host *host;
	struct device *devices; /* by index */
	size_t device_count, port_count;
	bool has_devices;
	struct tasks tasks;
	struct owners *owners; /* what owner.c has learnt of one device, or NULL */
	struct map kept;       /* what kept.c has; it outlasts session_forget() */
	struct scratch *scratch;
	struct writer reply; /* the last one */
};

/* Nothing is read before it is needed. */
void session_open(struct session *session, struct host *host);
int session_load_devices(struct session *session);
/* Drop what may have changed. Pointers to devices go stale. */
void session_forget(struct session *session);
/* Free all that it holds. It can be used again. */
void session_close(struct session *session);

/* Among the loaded devices, or NULL. */
const struct device *device_by_name(const struct session *session, const char *name);

typedef int device_fn(struct session *session, const struct device *device, void *context);
typedef int port_fn(struct session *session, const struct device *device, u32 port, void *context);

/* A device that has vanished, or a refusal, is a failure, but does not hide the others. */
int for_each_device(struct session *session, const struct scope *scope, device_fn *visit,
		    void *context);
int for_each_port(struct session *session, const struct scope *scope, port_fn *visit,
		  void *context);

/* -ENODEV with a message if it is gone or renamed; otherwise the last error keeps its reason. */
int device_check_unchanged(struct session *session, const struct device *device);

#endif
