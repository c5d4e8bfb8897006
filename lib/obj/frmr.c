// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "obj/listing.h"
#include "base/error.h"
#include "obj/frmr.h"

struct pool_listing {
	struct session *session;
	const struct device *device;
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

int frmr_refusal(const struct device *device, int err)
{
	if (err == -EINVAL || err == -EOPNOTSUPP)
		return error_set(EOPNOTSUPP, "this kernel, or the driver of %s, has no FRMR pools",
				 device->name);
	return err;
}

static int put_pools(struct span message, void *context)
{
	const struct pool_listing *pools = context;
	struct span entries = attr_payload(span_find(message, NLDEV_ATTR_FRMR_POOLS));
	struct object object;
	const struct record record = { &resource_frmr_pools.schema, &object };
	const struct nlattr *entry;
	int err = 0;

	while (!err && (entry = span_next(&entries))) {
		err = object_init(&object, pools->session, pools->device, attr_payload(entry));
		if (!err && filter_matches(pools->filter, &record))
			err = pools->sink->put(pools->sink, &record);
	}
	return err;
}

static int list_device(struct session *session, const struct device *device, void *pools)
{
	const struct question question = { SOURCE_FRMR_POOLS, device };

	((struct pool_listing *)pools)->device = device;
	return frmr_refusal(device, session->host->ask(session->host, &question, put_pools, pools));
}

int frmr_list(struct session *session, const struct listing *listing, struct sink *sink)
{
	struct pool_listing pools = { session, NULL, &listing->filter, sink };

	return for_each_device(session, &listing->scope, list_device, &pools);
}
