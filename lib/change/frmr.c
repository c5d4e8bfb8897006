// SPDX-License-Identifier: GPL-2.0-only
/* Setting up the pools of fast-registration MRs. */
#include <stdlib.h>

#include "base/error.h"
#include "lib/change/send.h"
#include "obj/frmr.h"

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
	return frmr_refusal(device, change_send(session, device, &request));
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
	return frmr_refusal(device, change_send(session, device, &request));
}
