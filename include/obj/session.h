/* SPDX-License-Identifier: GPL-2.0-only */
/* What one command knows of the kernel: its socket, its devices and its tasks. */
#ifndef OBJ_SESSION_H
#define OBJ_SESSION_H

#include <errno.h>

#include "record/record.h"
#include "sys/netlink.h"
#include "sys/task.h"

struct device {
	u32 index;
	u32 port_count;
	char name[DEVICE_NAME_SIZE];
	struct span attrs; /* all that the kernel said of it */
};

#define PORT_ANY 0
#define PORT_NONE UINT32_MAX /* only objects that have no port */

/* What a command applies to. Zeroed, that is everything. */
struct scope {
	const struct device *device;
	u32 port;
};

/* Zeroed, it is ready; nothing is opened or read before it is needed. */
struct session {
	struct netlink *netlink;
	struct device *devices; /* by index */
	size_t device_count;
	bool has_devices;
	char root[sizeof("/proc/4294967295/root")]; /* above /sys and /dev; empty for our own */
	struct tasks tasks;
	struct owners *owners; /* what owner.c has learnt of one device, or NULL */
	struct scratch *scratch;
};

/* Open @session->netlink, and read @session->devices. */
int session_connect(struct session *session);
int session_load_devices(struct session *session);
/* Drop what may have changed. Pointers to devices go stale. */
void session_forget(struct session *session);
void session_close(struct session *session);

/* Among the loaded devices, or NULL. */
const struct device *device_by_name(const struct session *session, const char *name);

typedef int device_fn(struct session *session, const struct device *device, void *context);
typedef int port_fn(struct session *session, const struct device *device, u32 port, void *context);

/*
 * The kernel would not tell one thing, which says nothing of the rest: -EOPNOTSUPP
 * if it or the driver never does, and -EREMOTEIO if they failed to.
 */
static inline bool is_refusal(int err)
{
	return err == -EOPNOTSUPP || err == -EREMOTEIO;
}

/* Turn a refusal into a warning. */
int unless_refused(int err);

/* A device that has vanished, or a refusal, is a failure, but does not hide the others. */
int for_each_device(struct session *session, const struct scope *scope, device_fn *visit,
		    void *context);
int for_each_port(struct session *session, const struct scope *scope, port_fn *visit,
		  void *context);

/* Begin a request about a device, and about a port unless that is PORT_ANY. */
void device_request(struct request *request, u16 command, const struct device *device, u32 port);

enum device_fate {
	DEVICE_UNCHANGED,
	DEVICE_RENAMED,
	DEVICE_REMOVED
};

/* What has become of it since it was loaded. */
enum device_fate device_fate(const struct device *device);
/*
 * EINVAL has many meanings, among them that the device is gone. Returns -ENODEV
 * with a message if so, and otherwise @err.
 */
int device_explain(const struct device *device, int err);
/*
 * After the kernel has answered a question with @err: -ENODEV if the device is
 * gone, and otherwise a refusal that begins with @format. Our own failures pass.
 */
__printf(3, 4) int device_refusal(const struct device *device, int err, const char *format, ...);

#endif
