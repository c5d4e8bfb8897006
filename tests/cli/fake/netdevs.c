// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scene's netdevs, as rtnetlink tells of them. Each has its place, from 1, as its index.
 * The words of one: mtu=N, down, losses=N, master=INDEX, vlan=INDEX, address=IPV4/BITS,
 * guid=N for IPoIB, and for DCB pfc=MASK and dscp=DSCP:PRIORITY.
 */
#include <arpa/inet.h>
#include <linux/dcbnl.h>
#include <linux/if_infiniband.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/parse.h"
#include "tests/cli/fake/fake.h"

struct fake_netdev {
	char name[IFNAMSIZ];
	u32 mtu, losses, master, vlan, guid, prefix_length, pfc, dscp, priority;
	struct in_addr address;
	bool is_down, has_dcb;
};

static void take_word(struct fake_netdev *netdev, const char *word)
{
	char address[INET_ADDRSTRLEN];

	netdev->has_dcb |= starts_with(word, "pfc=");
	if (!strcmp(word, "down"))
		netdev->is_down = true;
	else if (sscanf(word, "address=%15[0-9.]/%u", address, &netdev->prefix_length) == 2)
		inet_pton(AF_INET, address, &netdev->address);
	else if (!sscanf(word, "mtu=%u", &netdev->mtu) &&
		 !sscanf(word, "losses=%u", &netdev->losses) &&
		 !sscanf(word, "master=%u", &netdev->master) &&
		 !sscanf(word, "vlan=%u", &netdev->vlan) &&
		 !sscanf(word, "guid=%u", &netdev->guid) && !sscanf(word, "pfc=%x", &netdev->pfc) &&
		 !sscanf(word, "dscp=%u:%u", &netdev->dscp, &netdev->priority))
		scene_error("unknown word '%s' for a netdev\n", word);
}

void netdev_add(char **words)
{
	struct fake_netdev *netdev = array_add(scene.netdevs, scene.netdev_count);

	snprintf(netdev->name, sizeof(netdev->name), "%s", *words);
	netdev->mtu = 1500;
	while (*++words)
		take_word(netdev, *words);
}

static void put_link(struct writer *reply, const struct fake_netdev *netdev, int index)
{
	u8 address[INFINIBAND_ALEN] = { [4] = 0xfe, 0x80, [INFINIBAND_ALEN - 1] = netdev->guid };
	size_t info;

	put_bytes(reply,
		  &(struct ifinfomsg){ .ifi_index = index,
				       .ifi_flags = netdev->is_down ? 0 : IFF_UP | IFF_RUNNING },
		  sizeof(struct ifinfomsg));
	put_text_attr(reply, IFLA_IFNAME, netdev->name);
	put_attr(reply, IFLA_MTU, &netdev->mtu, sizeof(u32));
	put_attr(reply, IFLA_CARRIER_DOWN_COUNT, &netdev->losses, sizeof(u32));
	put_attr(reply, IFLA_MASTER, &netdev->master, sizeof(u32));
	if (netdev->guid)
		put_attr(reply, IFLA_ADDRESS, address, sizeof(address));
	if (!netdev->vlan)
		return;
	put_attr(reply, IFLA_LINK, &netdev->vlan, sizeof(u32));
	info = begin_nest(reply, IFLA_LINKINFO);
	put_text_attr(reply, IFLA_INFO_KIND, "vlan");
	end_nest(reply, info);
}

bool netdev_put(size_t place, u16 request_type, struct writer *reply)
{
	const struct fake_netdev *netdev = &scene.netdevs[place];

	if (request_type == RTM_GETLINK) {
		put_link(reply, netdev, (int)place + 1);
	} else if (request_type == RTM_GETADDR && netdev->prefix_length) {
		put_bytes(reply,
			  &(struct ifaddrmsg){ AF_INET, netdev->prefix_length,
					       .ifa_index = place + 1 },
			  sizeof(struct ifaddrmsg));
		put_attr(reply, IFA_LOCAL, &netdev->address, sizeof(netdev->address));
	}
	return reply->length;
}

static void put_dcb(const struct fake_netdev *netdev, struct writer *reply)
{
	const struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, netdev->priority, netdev->dscp };
	struct ieee_pfc pfc;
	size_t ieee, table;

	memset(&pfc, 0, sizeof(pfc));
	pfc.pfc_en = netdev->pfc;
	put_bytes(reply, &(struct dcbmsg){ .cmd = DCB_CMD_IEEE_GET }, sizeof(struct dcbmsg));
	ieee = begin_nest(reply, DCB_ATTR_IEEE);
	put_attr(reply, DCB_ATTR_IEEE_PFC, &pfc, sizeof(pfc));
	table = begin_nest(reply, DCB_ATTR_IEEE_APP_TABLE);
	if (netdev->dscp)
		put_attr(reply, DCB_ATTR_IEEE_APP, &app, sizeof(app));
	end_nest(reply, table);
	end_nest(reply, ieee);
}

bool netdev_put_dcb(struct span request, struct writer *reply)
{
	span_take(&request, sizeof(struct dcbmsg));
	array_for_each(netdev, scene.netdevs, scene.netdev_count)
		if (netdev->has_dcb && !strcmp(netdev->name, span_string(request, DCB_ATTR_IFNAME)))
			put_dcb(netdev, reply);
	return reply->length;
}
