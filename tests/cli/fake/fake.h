/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stand-in for the kernel's RDMA netlink. It is linked into a second copy of
 * the command in place of the socket calls, so that copy cannot reach a real
 * kernel. $FAKE_SCENE names the file that says what it answers (see scene.c);
 * without one, it is a kernel that lacks RDMA. Requests go to $FAKE_LOG.
 */
#ifndef TESTS_FAKE_H
#define TESTS_FAKE_H

#include <stdio.h>

#include "base/writer.h"
#include "host/attrs.h"

/* What the kernel has room for when it allocates a single page. */
#define SMALL_DATAGRAM 3776

/* A kind of object that the kernel keeps in a table. */
struct kind {
	const char *name;
	u16 command, table_attr, entry_attr, id_attr;
	bool has_port;
	bool reuses_ids;
};

#define KIND_COUNT 8
extern const struct kind kinds[KIND_COUNT];

struct entry {
	u32 id;
	struct span attrs; /* without the id */
	bool is_transient, is_absent;
};

struct table {
	struct entry *entries; /* by id */
	size_t count;
};

/* A fixed answer to the requests that have all of @match. */
struct rule {
	u16 command;
	struct span match, reply;
	int error;
	const char *reason;
	bool hangs;
};

struct fake_device {
	struct span attrs;
	struct table tables[KIND_COUNT];
	unsigned long datagrams_left; /* until it vanishes, if not 0 */
	bool is_gone;
};

struct scene {
	struct fake_device *devices; /* by index */
	struct rule *rules, *events;
	struct fake_netdev *netdevs;
	size_t device_count, rule_count, event_count, netdev_count;
	unsigned int seed, churn, small_percent;
	bool shows_driver_qps, tells_maxima;
	u32 false_length;
	struct span route;
	const char *root; /* of the files in files.c, or NULL */
};

extern struct scene scene;

struct datagram {
	struct datagram *next;
	struct writer bytes;
};

struct fake_socket {
	int fd, bus;
	struct datagram *first, *last;
	size_t room; /* the most that a read has offered */
	bool is_subscribed;
	size_t events_read;

	struct nlmsghdr *dump; /* the request, while its dump runs */
	size_t position;
};

/* notation.c */
__printf(1, 2) _Noreturn void scene_error(const char *format, ...);
u16 command_by_name(const char *name);
/* Encode words up to a ":" or the end, and step over them. */
struct span read_attrs(char ***words);
void log_request(const struct nlmsghdr *request);
void put_attr(struct writer *writer, u16 type, const void *payload, size_t length);
/* @value is a string, or "hex:BYTES". */
void put_text_attr(struct writer *writer, u16 type, const char *value);
size_t begin_nest(struct writer *writer, u16 type);
void end_nest(struct writer *writer, size_t start);

/* socket.c */
/* If set, it sees each datagram that is read, and may fail the read with an errno. */
extern int (*datagram_tap)(const void *bytes, size_t length);

/* scene.c */
void scene_load(const char *path);
/* 0 if there is none of that name. */
int errno_by_name(const char *name);

/* table.c */
void table_churn(struct table *table, const struct kind *kind);
int table_look_up(const struct table *table, const struct kind *kind, struct span request,
		  struct writer *reply);
/* Add the entries from *@position on that fit in @room. Returns false at the end. */
bool table_dump(const struct table *table, const struct kind *kind, struct span request,
		size_t *position, size_t room, struct writer *reply);
void put_summary(const struct fake_device *device, struct span request, struct writer *reply);

/* netdevs.c: the last two return whether there is a reply. */
void netdev_add(char **words);
bool netdev_put(size_t place, u16 request_type, struct writer *reply);
bool netdev_put_dcb(struct span request, struct writer *reply);

/* kernel.c */
void kernel_receive(struct fake_socket *socket, const struct nlmsghdr *request);
void kernel_route(struct fake_socket *socket, const struct nlmsghdr *request);
void kernel_continue_dump(struct fake_socket *socket);
/* Queue the next event. Returns an errno in place of one, and ENODATA after the last. */
int kernel_notify(struct fake_socket *socket);

#endif
