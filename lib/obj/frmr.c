// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "obj/frmr.h"

struct pool_listing {
	const struct filter *filter;
	struct sink *sink;
};

static const struct nlattr *key_attr(const struct object *object, u16 type)
{
	return span_find(attr_payload(object_attr(object, NLDEV_ATTR_FRMR_POOL_KEY)), type);
}

static bool get_key_part(const struct field *field, const void *data, struct value *value)
{
	return attr_number(key_attr(data, field->attr), &value->num);
}

static bool get_key(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	struct scratch *scratch = object->session->scratch;

	snprintf(scratch->names, sizeof(scratch->names), "%llx:%llx:%llx:%llx",
		 attr_number_or(key_attr(object, NLDEV_ATTR_FRMR_KEY_VENDOR_KEY), 0),
		 attr_number_or(key_attr(object, NLDEV_ATTR_FRMR_KEY_NUM_DMA_BLOCKS), 0),
		 attr_number_or(key_attr(object, NLDEV_ATTR_FRMR_KEY_ACCESS_FLAGS), 0),
		 attr_number_or(key_attr(object, NLDEV_ATTR_FRMR_KEY_ATS), 0));
	value->text = scratch->names;
	return object_attr(object, NLDEV_ATTR_FRMR_POOL_KEY);
}

static const struct field fields[] = {
	HEAD_DEV,
	{ "key", KIND_TEXT, .get = get_key, .help = "vendor_key:num_dma_blocks:access_flags:ats" },
	{ "ats", KIND_UINT, NLDEV_ATTR_FRMR_KEY_ATS, FIELD_DETAIL, .get = get_key_part,
	  .help = "whether its MRs use PCIe address translation" },
	{ "access_flags", KIND_UINT, NLDEV_ATTR_FRMR_KEY_ACCESS_FLAGS, FIELD_DETAIL,
	  .get = get_key_part, .help = "its MRs' access flags" },
	{ "vendor_key", KIND_UINT, NLDEV_ATTR_FRMR_KEY_VENDOR_KEY, FIELD_DETAIL,
	  .get = get_key_part, .help = "the driver's part of the key" },
	{ "num_dma_blocks", KIND_UINT, NLDEV_ATTR_FRMR_KEY_NUM_DMA_BLOCKS, FIELD_DETAIL,
	  .get = get_key_part, .help = "its MRs' size in DMA blocks" },
	{ "kernel_vendor_key", KIND_UINT, NLDEV_ATTR_FRMR_KEY_KERNEL_VENDOR_KEY, FIELD_DETAIL,
	  .get = get_key_part, .help = "the driver's key for kernel use" },
	{ "queue", KIND_UINT, NLDEV_ATTR_FRMR_QUEUE_HANDLES, .help = "free MRs" },
	{ "in_use", KIND_UINT, NLDEV_ATTR_FRMR_IN_USE, .help = "MRs in use" },
	{ "max_in_use", KIND_UINT, NLDEV_ATTR_FRMR_MAX_IN_USE, .help = "the most ever in use" },
	{ "pinned", KIND_UINT, NLDEV_ATTR_FRMR_PINNED_HANDLES, .help = "MRs that aging leaves" },
};

const struct resource resource_frmr_pools = {
	.schema = SCHEMA("frmr_pools", fields, object_get),
	.abbreviated = ABBREVIATED("ats", "access_flags", "vendor_key", "num_dma_blocks", "queue",
				   "in_use", "max_in_use", "pinned"),
};

static int explain(const struct device *device, int err)
{
	err = device_explain(device, err);
	if (err == -EINVAL || err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP, "this kernel, or the driver of %s, has no FRMR pools",
				 device->name);
	return err;
}

static int put_pools(struct session *session, const struct device *device, struct span message,
		     const struct pool_listing *pools)
{
	struct span entries = attr_payload(span_find(message, NLDEV_ATTR_FRMR_POOLS));
	struct object object;
	const struct record record = { &resource_frmr_pools.schema, &object };
	const struct nlattr *entry;
	int err = 0;

	while (!err && (entry = span_next(&entries))) {
		err = object_init(&object, session, device, attr_payload(entry));
		if (!err && filter_matches(pools->filter, &record))
			err = pools->sink->put(pools->sink, &record);
	}
	return err;
}

static int list_device(struct session *session, const struct device *device, void *pools)
{
	struct netlink *netlink = NULL;
	struct request request;
	struct span message;
	int result;

	device_request(&request, NLDEV_CMD_FRMR_POOLS_GET, device, PORT_ANY);
	/* Its own socket, so that a dump broken off leaves nothing behind. */
	result = netlink_open(&netlink) ?: netlink_start_dump(netlink, &request);
	while (!result && (result = netlink_next(netlink, NETLINK_DUMP_SIZE, &message)) > 0)
		result = put_pools(session, device, message, pools);
	netlink_close(netlink);
	return explain(device, result);
}

int frmr_list(struct session *session, const struct listing *listing, struct sink *sink)
{
	struct pool_listing pools = { &listing->filter, sink };

	return for_each_device(session, &listing->scope, list_device, &pools);
}

int frmr_parse_key(const char *text, struct frmr_key *key)
{
	static const u64 limits[] = { UINT64_MAX, UINT64_MAX, UINT32_MAX, 1 };
	u64 *const parts[] = { &key->vendor_key, &key->num_dma_blocks, &key->access_flags,
			       &key->ats };
	char *copy = strdup(text), *rest = copy;
	size_t count = 0;
	u64 reserved;
	int err = 0;

	if (!copy)
		return error_no_memory();
	/* Parts that a later kernel may add are allowed while they are 0. */
	for (; rest && !err; count++)
		err = count < ARRAY_SIZE(parts) ?
			      parse_hex("key", strsep(&rest, ":"), limits[count], parts[count]) :
			      parse_hex("key", strsep(&rest, ":"), 0, &reserved);
	free(copy);
	if (err || count < ARRAY_SIZE(parts))
		return error_set(
			EINVAL,
			"bad key '%s': expected vendor_key:num_dma_blocks:access_flags:ats "
			"in hexadecimal, with ats 0 or 1",
			text);
	return 0;
}

int frmr_set_aging(struct session *session, const struct device *device, u32 seconds)
{
	struct request request;

	device_request(&request, NLDEV_CMD_FRMR_POOLS_SET, device, PORT_ANY);
	request_put_u32(&request, NLDEV_ATTR_FRMR_AGING_PERIOD, seconds);
	return explain(device, netlink_set(session->netlink, &request));
}

int frmr_set_pinned(struct session *session, const struct device *device,
		    const struct frmr_key *key, u32 count)
{
	struct request request;
	struct nlattr *nest;

	device_request(&request, NLDEV_CMD_FRMR_POOLS_SET, device, PORT_ANY);
	request_put_u32(&request, NLDEV_ATTR_FRMR_PINNED_HANDLES, count);
	nest = request_begin_nest(&request, NLDEV_ATTR_FRMR_POOL_KEY);
	request_put_u8(&request, NLDEV_ATTR_FRMR_KEY_ATS, key->ats);
	request_put_u32(&request, NLDEV_ATTR_FRMR_KEY_ACCESS_FLAGS, key->access_flags);
	request_put_u64(&request, NLDEV_ATTR_FRMR_KEY_VENDOR_KEY, key->vendor_key);
	request_put_u64(&request, NLDEV_ATTR_FRMR_KEY_NUM_DMA_BLOCKS, key->num_dma_blocks);
	request_end_nest(&request, nest);
	return explain(device, netlink_set(session->netlink, &request));
}
