// SPDX-License-Identifier: GPL-2.0-only
/* Building requests. One that does not fit is refused when it is sent. */
#include "live/netlink.h"

void request_init(struct request *request, u16 command)
{
	memset(request, 0, sizeof(*request));
	mnl_nlmsg_put_header(request->bytes)->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
}

static void put(struct request *request, u16 type, const void *value, size_t size)
{
	if (!mnl_attr_put_check(&request->header, sizeof(request->bytes), type, size, value))
		request->overflowed = true;
}

void request_put_u8(struct request *request, u16 type, u8 value)
{
	put(request, type, &value, sizeof(value));
}

void request_put_u32(struct request *request, u16 type, u32 value)
{
	put(request, type, &value, sizeof(value));
}

void request_put_u64(struct request *request, u16 type, u64 value)
{
	put(request, type, &value, sizeof(value));
}

void request_put_string(struct request *request, u16 type, const char *value)
{
	put(request, type, value, strlen(value) + 1);
}

struct nlattr *request_begin_nest(struct request *request, u16 type)
{
	struct nlattr *nest = mnl_attr_nest_start_check(&request->header, sizeof(request->bytes),
							type);

	request->overflowed |= !nest;
	return nest;
}

void request_end_nest(struct request *request, struct nlattr *nest)
{
	if (nest)
		mnl_attr_nest_end(&request->header, nest);
}
