/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A netlink socket. When the kernel refuses a request, the error is its
 * errno with a general message, which callers that know more replace.
 */
#ifndef LIVE_NETLINK_H
#define LIVE_NETLINK_H

#include "host/attrs.h"

/* The kernel makes no larger reply to an RDMA request that is not a dump. */
#define NETLINK_REPLY_SIZE ((size_t)8 * 1024)
#define NETLINK_BATCH_SIZE 64

struct netlink;

struct request {
	union {
		struct nlmsghdr header;
		char bytes[2048];
	};
	bool overflowed;
};

void request_init(struct request *request, u16 command);
void request_put_u8(struct request *request, u16 type, u8 value);
void request_put_u32(struct request *request, u16 type, u32 value);
void request_put_u64(struct request *request, u16 type, u64 value);
void request_put_string(struct request *request, u16 type, const char *value);
struct nlattr *request_begin_nest(struct request *request, u16 type);
void request_end_nest(struct request *request, struct nlattr *nest);

/* @bus is NETLINK_RDMA or NETLINK_ROUTE. */
int netlink_open(struct netlink **netlink, int bus);
void netlink_close(struct netlink *netlink);

/* What comes back from the calls below lasts until the next one on the socket. */

/* Ask a question that has one reply. */
int netlink_get(struct netlink *netlink, struct request *request, struct span *reply);
/* Change something, and wait for the acknowledgement. */
int netlink_set(struct netlink *netlink, struct request *request);

int netlink_start_dump(struct netlink *netlink, struct request *request);
/*
 * The next message of a dump: returns 1, or 0 at the end. The kernel sizes the
 * following datagrams by the largest @room that it has seen.
 */
int netlink_next(struct netlink *netlink, size_t room, struct span *payload);

struct lookup {
	u32 id;
	int error; /* positive errno */
	struct span reply;
};

/*
 * Send @request once for each of @lookups, at most NETLINK_BATCH_SIZE, whose error is
 * EAGAIN, with its id added as @id_attr. The others keep their replies from the last
 * such call. The lot costs two system calls.
 */
int netlink_look_up(struct netlink *netlink, const struct request *request, u16 id_attr,
		    struct lookup *lookups, size_t count);

/* Join a multicast group, whose messages netlink_next() then returns. */
int netlink_subscribe(struct netlink *netlink, int group);

#endif
