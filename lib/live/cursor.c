// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "lib/live/cursor.h"

#define DATAGRAM_OVERHEAD 512 /* at most, of the size that the kernel allocates */
#define ROOM_STEP 1024
#define MIN_SPARE_ROOM 512
#define MAX_EMPTY_DATAGRAMS 4

/* The first datagram is built while we send, so only an earlier read can enlarge it. */
static int warm_up(struct cursor *cursor, const struct device *device)
{
	struct request request;
	struct span reply;

	device_request(&request, RDMA_NLDEV_CMD_GET, device, PORT_ANY);
	return netlink_get(cursor->netlink, &request, &reply);
}

int cursor_start(struct cursor *cursor, const struct question *question, unsigned int variant)
{
	const size_t choices = (NETLINK_DUMP_SIZE - NETLINK_REPLY_SIZE) / ROOM_STEP;
	struct request request;
	int err;

	cursor_stop(cursor);
	cursor->table = question->table;
	/* The first read sizes the second datagram, which shifts all that follow. */
	cursor->room = NETLINK_DUMP_SIZE - variant * 13 % choices * ROOM_STEP;
	/* A dump by port would leave out the objects that have none. */
	table_request(&request, question->table, question->device, PORT_ANY);
	if (question->with_driver_qps)
		request_put_u8(&request, NLDEV_ATTR_DRIVER_DETAILS, 1);
	err = netlink_open(&cursor->netlink, NETLINK_RDMA);
	if (!err && variant % 2)
		err = warm_up(cursor, question->device);
	return err ?: netlink_start_dump(cursor->netlink, &request);
}

void cursor_stop(struct cursor *cursor)
{
	netlink_close(cursor->netlink);
	*cursor = (struct cursor){};
}

static int entry_id(const struct cursor *cursor, const struct nlattr *entry, u64 *id)
{
	*id = object_table_id(cursor->table, attr_payload(entry));
	return *id < ID_END ? 0 : error_set(EBADMSG, "the kernel listed an object without an id");
}

/* Would another record have fitted? Then the kernel stopped at the end of its table. */
static bool has_spare_room(const struct cursor *cursor, size_t length, size_t largest_record)
{
	/* The kernel uses a page, or 8 KiB of a larger one, when it cannot allocate more. */
	const size_t sizes[] = { 4096, 8192, cursor->capacity };
	const size_t needed = length + max_u64(2 * largest_record, MIN_SPARE_ROOM);

	for (size_t i = 0; i < ARRAY_SIZE(sizes) && !cursor->table->has_qp_list; i++)
		if (length <= sizes[i])
			return needed + DATAGRAM_OVERHEAD <= sizes[i];
	return false;
}

static int take_datagram(struct cursor *cursor, struct span message)
{
	const struct nlattr *first = NULL, *last = NULL, *entry;
	size_t largest = 0;
	struct attrs attrs;
	struct span rest;
	int err = attrs_parse(&attrs, message);

	if (err)
		return err;
	cursor->entries = rest = attr_payload(attrs.by_type[cursor->table->table_attr]);
	for (; (entry = span_next(&rest)); last = entry) {
		first = first ?: entry;
		largest = max_u64(largest, entry->nla_len);
		cursor->count++;
	}
	if (rest.length)
		return error_set(EBADMSG, "the kernel sent a malformed table");
	cursor->has_spare_room = first && has_spare_room(cursor, message.length, largest);
	if (!first)
		return 0;

	err = entry_id(cursor, first, &cursor->from) ?: entry_id(cursor, last, &cursor->to);
	cursor->to++;
	if (!cursor->position)
		cursor->from = 0;
	return err;
}

static void take_end(struct cursor *cursor)
{
	if (cursor->position && !cursor->has_spare_room)
		cursor->from = ID_END;
	else
		cursor->from = cursor->to;
	cursor->to = ID_END;
	cursor->entries = (struct span){};
}

static int read_datagram(struct cursor *cursor)
{
	struct span message;
	const int result = netlink_next(cursor->netlink, cursor->room, &message);
	int err = 0;

	if (result < 0)
		return result;
	cursor->position += cursor->count;
	cursor->count = 0;
	if (result)
		err = take_datagram(cursor, message);
	else
		take_end(cursor);
	cursor->capacity = cursor->room;
	cursor->room = NETLINK_DUMP_SIZE;
	return err;
}

int cursor_seek(struct cursor *cursor, u64 id)
{
	for (unsigned int empty = 0; cursor->to <= id;) {
		const int err = read_datagram(cursor);

		if (err)
			return err;
		empty = cursor->count || cursor->to == ID_END ? 0 : empty + 1;
		if (empty == MAX_EMPTY_DATAGRAMS)
			return error_set(EMSGSIZE, "a record is too large for the kernel to send");
	}
	return 0;
}
