/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading netlink messages and attributes. An attribute of the wrong size counts as absent. */
#ifndef HOST_ATTRS_H
#define HOST_ATTRS_H

#include <libmnl/libmnl.h>
#include <string.h>

#include "base/types.h"
#include "host/nldev.h"

/* The kernel makes no larger datagram, whatever we offer to take. */
#define NETLINK_DUMP_SIZE ((size_t)32 * 1024)

/* A datagram, or a run of attributes: the payload of a message or of a nest. */
struct span {
	const char *data;
	size_t length;
};

/* By type. Of a repeated attribute the last counts. */
struct attrs {
	const struct nlattr *by_type[NLDEV_ATTR_COUNT];
};

/*
 * These are inline, and do not call libmnl's own, because a listing runs them
 * millions of times.
 */
static inline u16 attr_type(const struct nlattr *attr)
{
	return attr->nla_type & NLA_TYPE_MASK;
}

/* Empty for a NULL @attr. */
static inline struct span attr_payload(const struct nlattr *attr)
{
	if (!attr)
		return (struct span){};
	return (struct span){ (const char *)(attr + 1), attr->nla_len - sizeof(*attr) };
}

static inline struct span message_payload(const struct nlmsghdr *message)
{
	return (struct span){ (const char *)(message + 1), message->nlmsg_len - sizeof(*message) };
}

/* Take the first attribute. NULL at the end, where only damage leaves a length. */
static inline const struct nlattr *span_next(struct span *span)
{
	const struct nlattr *attr = (const struct nlattr *)span->data;
	size_t step;

	if (span->length < sizeof(*attr) || attr->nla_len < sizeof(*attr) ||
	    attr->nla_len > span->length)
		return NULL;
	step = min_u64(NLA_ALIGN(attr->nla_len), span->length);
	span->data += step;
	span->length -= step;
	return attr;
}

/* An unsigned integer of any width. */
static inline bool attr_number(const struct nlattr *attr, u64 *number)
{
	const struct span payload = attr_payload(attr);

	switch (payload.length) {
	case sizeof(u8):
		*number = *(const u8 *)payload.data;
		return true;
	case sizeof(u32):
		*number = *(const u32 *)payload.data;
		return true;
	case sizeof(u64): /* aligned to four bytes only */
		memcpy(number, payload.data, sizeof(*number));
		return true;
	default:
		return false;
	}
}

static inline u64 attr_number_or(const struct nlattr *attr, u64 fallback)
{
	u64 number;

	return attr_number(attr, &number) ? number : fallback;
}

static inline const char *attr_string(const struct nlattr *attr)
{
	const struct span payload = attr_payload(attr);

	return payload.length && !payload.data[payload.length - 1] ? payload.data : NULL;
}

const struct nlattr *span_find(struct span span, u16 type);

/* Of a repeated attribute the last counts, as with mlx5's types of QP. */
u64 span_number(struct span span, u16 type, u64 fallback);

/* Empty if there is none. */
static inline const char *span_string(struct span span, u16 type)
{
	return attr_string(span_find(span, type)) ?: "";
}

/* Take a header off the front. NULL, and nothing is left, if @span is shorter. */
const void *span_take(struct span *span, size_t size);
int malformed_message(void);
int attrs_parse(struct attrs *attrs, struct span span);

/* Take a datagram's first message, or NULL. mnl_nlmsg_ok() passes lengths of 2 GiB and more. */
const struct nlmsghdr *span_next_message(struct span *datagram);
/* The positive errno in an acknowledgement or at the end of a dump. */
int message_errno(const struct nlmsghdr *message);
/* The kernel's own words in an acknowledgement, or NULL. */
const char *message_reason(const struct nlmsghdr *message);

#endif
