// SPDX-License-Identifier: GPL-2.0-only
/* The questions about netdevs, their addresses and routes. */
#include <arpa/inet.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include "lib/live/sources.h"

/* Returns the family's header, zeroed. */
static void *begin(struct request *request, u16 type, size_t header_size)
{
	request_init(request, 0);
	request->header.nlmsg_type = type;
	return mnl_nlmsg_put_extra_header(&request->header, header_size);
}

static int relay_reply(struct request *request, answer_fn *take, void *context)
{
	struct netlink *netlink = NULL;
	struct span reply;
	int err = netlink_open(&netlink, NETLINK_ROUTE);

	err = err ?: netlink_get(netlink, request, &reply) ?: take(reply, context);
	netlink_close(netlink);
	return err;
}

int list_netdevs(const struct question *question, answer_fn *take, void *context)
{
	struct request request;

	begin(&request, RTM_GETLINK, sizeof(struct ifinfomsg));
	if (!question->name)
		return relay_dump(NETLINK_ROUTE, &request, take, context);
	request_put_string(&request, IFLA_IFNAME, question->name);
	return relay_reply(&request, take, context);
}

int list_addresses(const struct question *question, answer_fn *take, void *context)
{
	struct request request;

	begin(&request, RTM_GETADDR, sizeof(struct ifaddrmsg));
	return relay_dump(NETLINK_ROUTE, &request, take, context);
}

/* The headers of the two have one size. */
int list_routes(const struct question *question, answer_fn *take, void *context)
{
	struct request request;

	begin(&request, question->source == SOURCE_RULES ? RTM_GETRULE : RTM_GETROUTE,
	      sizeof(struct rtmsg));
	return relay_dump(NETLINK_ROUTE, &request, take, context);
}

int get_route(const struct question *question, answer_fn *take, void *context)
{
	const bool is_ipv6 = strchr(question->name, ':');
	const size_t size = is_ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	struct in6_addr destination = {};
	struct request request;
	struct rtmsg *header = begin(&request, RTM_GETROUTE, sizeof(*header));

	*header = (struct rtmsg){ is_ipv6 ? AF_INET6 : AF_INET, .rtm_dst_len = 8 * size };
	inet_pton(header->rtm_family, question->name, &destination);
	mnl_attr_put(&request.header, RTA_DST, size, &destination);
	if (is_ipv6)
		request_put_u32(&request, RTA_OIF, question->id);
	return relay_reply(&request, take, context);
}

int get_dcb(const struct question *question, answer_fn *take, void *context)
{
	struct request request;
	struct dcbmsg *header = begin(&request, RTM_GETDCB, sizeof(*header));

	header->cmd = DCB_CMD_IEEE_GET;
	request_put_string(&request, DCB_ATTR_IFNAME, question->name);
	return relay_reply(&request, take, context);
}
