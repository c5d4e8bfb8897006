// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "host/attrs.h"

#define MAX_ERRNO 4095

const struct nlattr *span_find(struct span span, u16 type)
{
	const struct nlattr *attr;

	while ((attr = span_next(&span)) && attr_type(attr) != type)
		;
	return attr;
}

u64 span_number(struct span span, u16 type, u64 fallback)
{
	const struct nlattr *attr, *last = NULL;

	while ((attr = span_next(&span)))
		if (attr_type(attr) == type)
			last = attr;
	return attr_number_or(last, fallback);
}

const void *span_take(struct span *span, size_t size)
{
	const char *header = span->length >= size ? span->data : NULL;

	*span = header ? (struct span){ header + size, span->length - size } : (struct span){};
	return header;
}

int malformed_message(void)
{
	return error_set(EBADMSG, "the kernel sent a malformed message");
}

int attrs_parse(struct attrs *attrs, struct span span)
{
	const struct nlattr *attr;

	*attrs = (struct attrs){};
	while ((attr = span_next(&span)))
		if (attr_type(attr) < NLDEV_ATTR_COUNT)
			attrs->by_type[attr_type(attr)] = attr;
	return span.length ? error_set(EBADMSG, "the kernel sent a malformed attribute") : 0;
}

const struct nlmsghdr *span_next_message(struct span *datagram)
{
	const struct nlmsghdr *message = (const struct nlmsghdr *)datagram->data;
	size_t step;

	if (datagram->length < sizeof(*message) || message->nlmsg_len < sizeof(*message) ||
	    message->nlmsg_len > datagram->length)
		return NULL;
	step = min_u64(NLMSG_ALIGN(message->nlmsg_len), datagram->length);
	datagram->data += step;
	datagram->length -= step;
	return message;
}

int message_errno(const struct nlmsghdr *message)
{
	const struct span payload = message_payload(message);
	const int code = payload.length >= sizeof(int) ? *(const int *)payload.data : 0;

	return code <= 0 && code >= -MAX_ERRNO ? -code : EBADMSG;
}

const char *message_reason(const struct nlmsghdr *message)
{
	const u16 needed = NLM_F_CAPPED | NLM_F_ACK_TLVS;
	struct span payload = message_payload(message);

	if (message->nlmsg_type != NLMSG_ERROR || (message->nlmsg_flags & needed) != needed)
		return NULL;
	span_take(&payload, sizeof(struct nlmsgerr));
	return attr_string(span_find(payload, NLMSGERR_ATTR_MSG));
}
