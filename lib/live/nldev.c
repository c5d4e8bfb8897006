// SPDX-License-Identifier: GPL-2.0-only
/* The questions that RDMA netlink answers, but for the tables of objects. */
#include "base/error.h"
#include "base/map.h"
#include "lib/live/sources.h"

#define DEVICE_DUMP_LIMIT 8

static const u16 commands[] = {
	[SOURCE_SYSTEM] = RDMA_NLDEV_CMD_SYS_GET,
	[SOURCE_DEVICE] = RDMA_NLDEV_CMD_GET,
	[SOURCE_UVERBS] = RDMA_NLDEV_CMD_GET_CHARDEV,
	[SOURCE_SUMMARY] = RDMA_NLDEV_CMD_RES_GET,
	[SOURCE_PORT] = RDMA_NLDEV_CMD_PORT_GET,
	[SOURCE_COUNTERS] = RDMA_NLDEV_CMD_STAT_GET,
	[SOURCE_OPTIONAL_COUNTERS] = NLDEV_CMD_STAT_GET_STATUS,
	[SOURCE_COUNTER_MODE] = RDMA_NLDEV_CMD_STAT_GET,
};

struct device_dump {
	answer_fn *take;
	void *context;
	struct map seen; /* by index */
	u64 digest;	 /* of the indexes in this dump */
};

void device_request(struct request *request, u16 command, const struct device *device, u32 port)
{
	request_init(request, command);
	if (device)
		request_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);
	if (port != PORT_ANY)
		request_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, port);
}

void table_request(struct request *request, const struct object_table *table,
		   const struct device *device, u32 port)
{
	device_request(request, table->command, device, port);
	if (table->statistic)
		request_put_u32(request, RDMA_NLDEV_ATTR_STAT_RES, table->statistic);
}

static int send_and_receive(struct request *request, struct span *reply)
{
	struct netlink *netlink;

	return live_socket(&netlink) ?: netlink_get(netlink, request, reply);
}

int unless_gone(const struct device *device, int err)
{
	struct request request;
	struct span reply;

	if (!device || !err || err == -ENOENT || err == -EAGAIN)
		return err;
	device_request(&request, RDMA_NLDEV_CMD_GET, device, PORT_ANY);
	if (send_and_receive(&request, &reply) == -EINVAL)
		return error_set(ENODEV, "device %s has been removed", device->name);
	/* A driver's own must not pass for that. */
	return err == -ENODEV ? -EREMOTEIO : err;
}

int get_reply(const struct question *question, answer_fn *take, void *context)
{
	const enum source source = question->source;
	struct request request;
	struct span reply;

	device_request(&request,
		       source == SOURCE_RAW ? question->table->raw_command : commands[source],
		       question->device, question->port);
	if (source == SOURCE_RAW)
		request_put_u32(&request, question->table->id_attr, question->id);
	if (source == SOURCE_UVERBS)
		request_put_string(&request, RDMA_NLDEV_ATTR_CHARDEV_TYPE, "uverbs");
	if (source == SOURCE_COUNTER_MODE) {
		request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
		request_put_u32(&request, RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO);
	}
	if (question->with_driver_qps)
		request_put_u8(&request, NLDEV_ATTR_DRIVER_DETAILS, 1);
	return unless_gone(question->device, send_and_receive(&request, &reply)) ?:
		       take(reply, context);
}

int relay_dump(int bus, struct request *request, answer_fn *take, void *context)
{
	struct netlink *netlink = NULL;
	struct span message;
	int result = netlink_open(&netlink, bus) ?: netlink_start_dump(netlink, request);

	while (!result && (result = netlink_next(netlink, NETLINK_DUMP_SIZE, &message)) > 0)
		result = take(message, context);
	netlink_close(netlink);
	return result;
}

static int take_new_device(struct span message, void *context)
{
	const u64 index = span_number(message, RDMA_NLDEV_ATTR_DEV_INDEX, VALUE_UNKNOWN);
	struct device_dump *dump = context;

	dump->digest = hash_bytes(dump->digest, &index, sizeof(index));
	if (map_get(&dump->seen, index))
		return 0;
	return map_put(&dump->seen, index, dump) ?: dump->take(message, dump->context);
}

/*
 * The dump resumes by position after each device, so it skips one when an
 * earlier one goes. Two dumps that agree show that none went.
 */
int list_devices(const struct question *question, answer_fn *take, void *context)
{
	struct device_dump dump = { take, context };
	struct request request;
	int dumps = 0, err;
	u64 previous;

	forget_verbs_devices();
	request_init(&request, RDMA_NLDEV_CMD_GET);
	do {
		previous = dump.digest;
		dump.digest = 0;
		err = relay_dump(NETLINK_RDMA, &request, take_new_device, &dump);
	} while (!err && dump.digest != previous && ++dumps < DEVICE_DUMP_LIMIT);
	if (!err && dump.digest != previous)
		warning("devices keep coming and going; some may be missing");
	map_clear(&dump.seen, NULL);
	return err;
}

int list_frmr_pools(const struct question *question, answer_fn *take, void *context)
{
	struct request request;
	int err;

	device_request(&request, NLDEV_CMD_FRMR_POOLS_GET, question->device, PORT_ANY);
	err = relay_dump(NETLINK_RDMA, &request, take, context);
	return err == -EINVAL ? unless_gone(question->device, err) : err;
}

int list_events(const struct question *question, answer_fn *take, void *context)
{
	struct netlink *netlink = NULL;
	struct span message;
	int result = netlink_open(&netlink, NETLINK_RDMA) ?:
			     netlink_subscribe(netlink, NLDEV_GROUP_NOTIFY);

	result = result ?: take((struct span){}, context);
	while (!result) {
		result = netlink_next(netlink, NETLINK_REPLY_SIZE, &message);
		if (result > 0) {
			result = take(message, context);
		} else if (result == -ENOBUFS) {
			warning("events came faster than they were read; some are lost");
			result = 0;
		}
	}
	netlink_close(netlink);
	return result;
}
