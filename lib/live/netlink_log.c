// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>

#include "base/error.h"
#include "base/writer.h"
#include "lib/live/netlink_log.h"

#define INDENT 2
/* Deeper than the kernel nests. */
#define MAX_DEPTH 8

static bool put_number(struct writer *line, const struct nlattr *attr, bool as_hex)
{
	u64 number;

	if (!attr_number(attr, &number))
		return false;
	put_format(line, as_hex ? "0x%llx" : "%llu", number);
	return true;
}

static bool put_ip_address(struct writer *line, const void *address, size_t size)
{
	char text[INET6_ADDRSTRLEN];

	if (size != sizeof(struct in_addr) && size != sizeof(struct in6_addr))
		return false;
	put_string(line, inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, address,
				   text, sizeof(text)));
	return true;
}

static bool put_socket_address(struct writer *line, struct span payload)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} address;

	if (payload.length != sizeof(address))
		return false;
	memcpy(&address, payload.data, sizeof(address));
	if (address.any.ss_family == AF_INET) {
		put_ip_address(line, &address.ipv4.sin_addr, sizeof(struct in_addr));
		put_format(line, " port %u", ntohs(address.ipv4.sin_port));
	} else if (address.any.ss_family == AF_INET6) {
		put_ip_address(line, &address.ipv6.sin6_addr, sizeof(struct in6_addr));
		put_format(line, " port %u", ntohs(address.ipv6.sin6_port));
	} else {
		put_format(line, "of family %u", address.any.ss_family);
	}
	return true;
}

/* False, with nothing written, if @attr does not have that form. */
static bool put_value(struct writer *line, const struct nlattr *attr, enum attr_form form)
{
	const struct span payload = attr_payload(attr);

	switch (form) {
	case FORM_SECRET:
		put_string(line, "(hidden)");
		return true;
	case FORM_NUMBER:
	case FORM_HEX:
		return put_number(line, attr, form == FORM_HEX);
	case FORM_STRING:
		if (attr_string(attr))
			put_format(line, "\"%s\"", attr_string(attr));
		return attr_string(attr);
	case FORM_IP_ADDRESS:
		return put_ip_address(line, payload.data, payload.length);
	case FORM_SOCKET_ADDRESS:
		return put_socket_address(line, payload);
	default:
		return false;
	}
}

static void log_line(struct writer *line, int depth)
{
	debug("%*s%s", depth * INDENT, "", writer_string(line));
	writer_free(line);
}

static void log_attr(const struct nlattr *attr, const struct attr_name *known, int depth)
{
	struct writer line = WRITER_TO_MEMORY;

	if (known->name)
		put_format(&line, "%s ", known->name);
	else
		put_format(&line, "attribute %u ", attr_type(attr));
	if (!put_value(&line, attr, known->form))
		put_format(&line, "(%zu bytes)", attr_payload(attr).length);
	log_line(&line, depth);
}

static void log_attrs(const struct attr_names *names, struct span attrs, int depth)
{
	static const struct attr_name unknown;
	const struct nlattr *attr;

	while ((attr = span_next(&attrs))) {
		const u16 type = attr_type(attr);
		const struct attr_name *known = type < names->count ? &names->table[type] :
								      &unknown;

		if (type) /* not padding */
			log_attr(attr, known, depth);
		if (known->form == FORM_NEST && depth < MAX_DEPTH)
			log_attrs(known->inner ?: names, attr_payload(attr), depth + 1);
	}
	if (attrs.length)
		debug("%*s%zu malformed bytes", depth * INDENT, "", attrs.length);
}

static void put_flags(struct writer *line, const struct nlmsghdr *message)
{
	const bool is_status = message->nlmsg_type == NLMSG_ERROR ||
			       message->nlmsg_type == NLMSG_DONE;
	/* The high bits of a status mean other things. */
	const struct {
		u16 bits;
		const char *name;
	} flags[] = {
		{ NLM_F_REQUEST, "REQUEST" },
		{ NLM_F_MULTI, "MULTI" },
		{ NLM_F_ACK, "ACK" },
		{ NLM_F_DUMP_INTR, "DUMP_INTR" },
		{ is_status ? 0 : NLM_F_DUMP, "DUMP" },
		{ is_status ? NLM_F_CAPPED : 0, "CAPPED" },
		{ is_status ? NLM_F_ACK_TLVS : 0, "ACK_TLVS" },
	};

	put_format(line, " flags 0x%x", message->nlmsg_flags);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].bits && (message->nlmsg_flags & flags[i].bits) == flags[i].bits)
			put_format(line, " %s", flags[i].name);
}

static void log_status(const struct nlmsghdr *message)
{
	const int code = message_errno(message);
	const char *reason = message_reason(message);

	if (code)
		debug("%*serror %d: %s", INDENT, "", code, strerror(code));
	else
		debug("%*ssuccess", INDENT, "");
	if (reason)
		debug("%*sreason \"%s\"", INDENT, "", reason);
}

static void log_payload(const struct message_kind *kind, struct span payload)
{
	if (kind->attrs && span_take(&payload, kind->header_size))
		log_attrs(kind->attrs, payload, 1);
}

static void log_message(netlink_protocol *protocol, int fd, const char *verb,
			const struct nlmsghdr *message)
{
	const u16 type = message->nlmsg_type;
	const bool is_status = type == NLMSG_ERROR || type == NLMSG_DONE;
	const struct message_kind kind = protocol(type);
	struct writer line = WRITER_TO_MEMORY;

	put_format(&line, "socket %d %s ", fd, verb);
	if (is_status)
		put_string(&line, type == NLMSG_DONE ? "NLMSG_DONE" : "NLMSG_ERROR");
	else if (kind.name)
		put_string(&line, kind.name);
	else
		put_format(&line, "type 0x%x", type);
	put_format(&line, " seq %u length %u", message->nlmsg_seq, message->nlmsg_len);
	put_flags(&line, message);
	log_line(&line, 0);
	if (is_status)
		log_status(message);
	else
		log_payload(&kind, message_payload(message));
}

static void log_datagram(netlink_protocol *protocol, const struct mnl_socket *socket,
			 const char *verb, struct span datagram)
{
	const struct nlmsghdr *message;

	if (!debug_is_on())
		return;
	while ((message = span_next_message(&datagram)))
		log_message(protocol, mnl_socket_get_fd(socket), verb, message);
	if (datagram.length)
		debug("socket %d %s %zu malformed bytes", mnl_socket_get_fd(socket), verb,
		      datagram.length);
}

void netlink_log_sent(netlink_protocol *protocol, const struct mnl_socket *socket,
		      struct span datagram)
{
	log_datagram(protocol, socket, "sent", datagram);
}

void netlink_log_received(netlink_protocol *protocol, const struct mnl_socket *socket,
			  struct span datagram)
{
	log_datagram(protocol, socket, "received", datagram);
}
