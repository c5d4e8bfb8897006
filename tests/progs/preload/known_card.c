// SPDX-License-Identifier: GPL-2.0-only
/* For LD_PRELOAD: perftest posts with ibv_wr_*() only on cards that it knows, so be one. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#define CONNECTX_4 4115

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	typeof(ibv_query_device) *query = dlsym(RTLD_NEXT, "ibv_query_device");
	const int code = query(context, attr);

	attr->vendor_part_id = CONNECTX_4;
	return code;
}
