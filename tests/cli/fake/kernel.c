// SPDX-License-Identifier: GPL-2.0-only
/* From a request to its datagrams: by a rule of the scene, or else from the tables. */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/cli/fake/fake.h"

#define LARGE_DATAGRAM (32768 - 320)
/* The message's header and the device's index and name. */
#define REPLY_HEAD 40
/* These take about as long as a datagram does. */
#define LOOKUPS_PER_CHURN 256

static void queue(struct fake_socket *socket, struct nlmsghdr header, struct writer *payload)
{
	struct datagram *datagram = calloc(1, sizeof(*datagram));

	datagram->bytes = WRITER_TO_MEMORY;
	header.nlmsg_len = scene.false_length ?: sizeof(header) + payload->length;
	put_bytes(&datagram->bytes, &header, sizeof(header));
	put_bytes(&datagram->bytes, writer_string(payload), payload->length);
	writer_free(payload);
	*(socket->first ? &socket->last->next : &socket->first) = datagram;
	socket->last = datagram;
}

static void queue_status(struct fake_socket *socket, const struct nlmsghdr *request, u16 type,
			 int error, const char *reason)
{
	const struct nlmsghdr header = { .nlmsg_type = type,
					 .nlmsg_flags = NLM_F_CAPPED |
							(reason ? NLM_F_ACK_TLVS : 0),
					 .nlmsg_seq = request->nlmsg_seq };
	struct writer payload = WRITER_TO_MEMORY;

	put_bytes(&payload, &(struct nlmsgerr){ -error, *request },
		  type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr));
	if (reason)
		put_text_attr(&payload, NLMSGERR_ATTR_MSG, reason);
	queue(socket, header, &payload);
}

static bool has_all(struct span request, struct span wanted)
{
	const struct nlattr *attr;

	while ((attr = span_next(&wanted))) {
		const struct nlattr *sent = span_find(request, attr_type(attr));

		if (!sent || sent->nla_len != attr->nla_len ||
		    memcmp(sent, attr, attr->nla_len) != 0)
			return false;
	}
	return true;
}

static const struct rule *find_rule(u16 command, struct span attrs)
{
	for (size_t i = 0; i < scene.rule_count; i++)
		if (scene.rules[i].command == command && has_all(attrs, scene.rules[i].match))
			return &scene.rules[i];
	return NULL;
}

/* What a request is about. Any of the pointers may be NULL. */
struct subject {
	u16 command;
	struct span attrs;
	const struct rule *rule;
	struct fake_device *device;
	const struct kind *kind;
	struct table *table;
};

static struct subject find_subject(const struct nlmsghdr *request)
{
	struct subject it = { RDMA_NL_GET_OP(request->nlmsg_type), message_payload(request) };
	const u64 index = attr_number_or(span_find(it.attrs, RDMA_NLDEV_ATTR_DEV_INDEX),
					 UINT64_MAX);

	if (index < scene.device_count)
		it.device = &scene.devices[index];
	if (it.device && it.device->is_gone)
		return (struct subject){};
	it.rule = find_rule(it.command, it.attrs);
	for (size_t i = 0; i < KIND_COUNT && it.device; i++) {
		if (kinds[i].command == it.command) {
			it.kind = &kinds[i];
			it.table = &it.device->tables[i];
		}
	}
	return it;
}

static void put_span(struct writer *writer, struct span span)
{
	if (span.length)
		put_bytes(writer, span.data, span.length);
}

/* These return a positive errno. */
static int answer(const struct subject *it, struct writer *reply)
{
	static unsigned int lookups;

	if (it->rule) {
		put_span(reply, it->rule->reply);
		return it->rule->error;
	}
	if (it->table) {
		if (!(++lookups % LOOKUPS_PER_CHURN))
			table_churn(it->table, it->kind);
		return table_look_up(it->table, it->kind, it->attrs, reply);
	}
	if (it->device && it->command == RDMA_NLDEV_CMD_GET)
		put_span(reply, it->device->attrs);
	else if (it->device && it->command == RDMA_NLDEV_CMD_RES_GET)
		put_summary(it->device, it->attrs, reply);
	else if (it->device && it->command == RDMA_NLDEV_CMD_GET_CHARDEV)
		return ENOENT;
	return reply->length ? 0 : EINVAL;
}

static void dump_table(struct fake_socket *socket, const struct subject *it, struct writer *reply)
{
	size_t room = min_u64(max_u64(socket->room, SMALL_DATAGRAM), LARGE_DATAGRAM);

	if ((unsigned int)rand_r(&scene.seed) % 100 < scene.small_percent)
		room = SMALL_DATAGRAM;
	table_churn(it->table, it->kind);
	if (!table_dump(it->table, it->kind, it->attrs, &socket->position, room - REPLY_HEAD,
			reply))
		reply->length = 0;
	if (it->device->datagrams_left && !--it->device->datagrams_left)
		it->device->is_gone = true;
}

/* An empty @reply ends the dump. */
static int dump(struct fake_socket *socket, const struct subject *it, struct writer *reply)
{
	if (it->rule)
		return socket->position++ ? 0 : answer(it, reply);
	if (it->table) {
		dump_table(socket, it, reply);
		return 0;
	}
	if (it->command != RDMA_NLDEV_CMD_GET)
		return EINVAL;
	for (; socket->position < scene.device_count && !reply->length; socket->position++)
		if (!scene.devices[socket->position].is_gone)
			put_span(reply, scene.devices[socket->position].attrs);
	return 0;
}

void kernel_continue_dump(struct fake_socket *socket)
{
	const struct subject it = find_subject(socket->dump);
	struct writer reply = WRITER_TO_MEMORY;
	const int error = dump(socket, &it, &reply);

	if (reply.length) {
		queue(socket, *socket->dump, &reply);
		return;
	}
	writer_free(&reply);
	queue_status(socket, socket->dump, NLMSG_DONE, error, NULL);
	free(socket->dump);
	socket->dump = NULL;
}

/* It has no netdevs, and one answer for every route. */
void kernel_route(struct fake_socket *socket, const struct nlmsghdr *request)
{
	const struct nlmsghdr header = { .nlmsg_type = RTM_NEWROUTE,
					 .nlmsg_seq = request->nlmsg_seq };
	struct writer reply = WRITER_TO_MEMORY;

	if (request->nlmsg_flags & NLM_F_DUMP) {
		for (size_t i = 0; i < scene.netdev_count; i++)
			if (netdev_put(i, request->nlmsg_type, &reply))
				queue(socket, header, &reply);
		queue_status(socket, request, NLMSG_DONE, 0, NULL);
	} else if (request->nlmsg_type != RTM_GETDCB) {
		put_span(&reply, scene.route);
		queue(socket, header, &reply);
	} else if (netdev_put_dcb(message_payload(request), &reply)) {
		queue(socket, header, &reply);
	} else {
		queue_status(socket, request, NLMSG_ERROR, EOPNOTSUPP, NULL);
	}
}

void kernel_receive(struct fake_socket *socket, const struct nlmsghdr *request)
{
	const struct subject it = find_subject(request);
	struct writer reply = WRITER_TO_MEMORY;
	int error;

	log_request(request);
	if (it.rule && it.rule->hangs)
		for (;;)
			pause();
	if (request->nlmsg_flags & NLM_F_DUMP && socket->dump) {
		queue_status(socket, request, NLMSG_ERROR, EBUSY, NULL);
		return;
	}
	if (request->nlmsg_flags & NLM_F_DUMP) {
		socket->dump = memcpy(malloc(request->nlmsg_len), request, request->nlmsg_len);
		socket->position = 0;
		kernel_continue_dump(socket);
		return;
	}
	error = answer(&it, &reply);
	if (!error && reply.length)
		queue(socket, *request, &reply);
	if (error || request->nlmsg_flags & NLM_F_ACK)
		queue_status(socket, request, NLMSG_ERROR, error, it.rule ? it.rule->reason : NULL);
	writer_free(&reply);
}

int kernel_notify(struct fake_socket *socket)
{
	const struct nlmsghdr header = { .nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV,
									NLDEV_CMD_MONITOR) };
	struct writer payload = WRITER_TO_MEMORY;
	const struct rule *event;

	if (socket->events_read == scene.event_count)
		return ENODATA;
	event = &scene.events[socket->events_read++];
	if (event->error)
		return event->error;
	put_span(&payload, event->reply);
	queue(socket, header, &payload);
	return 0;
}
