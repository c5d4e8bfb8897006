// SPDX-License-Identifier: GPL-2.0-only
/* The subnet management agent, of an adapter and of the switch alike. */
#include <linux/bitfield.h>

#include "subnet/switch.h"

#define BAD_VALUE IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE
#define WORDS_PER_BLOCK (IB_SMP_DATA_SIZE / sizeof(__be16))
#define MKEY_GUARDS_READING 2

/* Parts of the attribute modifier. */
#define PKEY_PORT GENMASK(31, 16)
#define PKEY_BLOCK GENMASK(15, 0)
#define GROUP_POSITION GENMASK(31, 28)
#define GROUP_BLOCK GENMASK(8, 0)

#define PACKET_LIFETIME GENMASK(7, 3)
#define PORT_CHANGED BIT(2)

struct switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 lifetime_and_change;
} __packed;

/* Both return a MAD status. What is not open to change has no @set. */
struct attribute_row {
	__be16 id;
	u16 (*get)(const struct sim_request *request);
	u16 (*set)(const struct sim_request *request);
	bool switch_only;
};

static struct sim_cable *cable_of(const struct sim_request *request)
{
	return request->port ? request->port->cable : sim_switch->cables;
}

static u32 modifier(const struct sim_request *request)
{
	return be32_to_cpu(request->smp->attr_mod);
}

static u16 get_description(const struct sim_request *request)
{
	if (request->port)
		memcpy(request->smp->data, request->port->dev->ibdev.node_desc, IB_SMP_DATA_SIZE);
	else
		strscpy((char *)request->smp->data, KBUILD_MODNAME " switch", IB_SMP_DATA_SIZE);
	return 0;
}

static u16 get_node_info(const struct sim_request *request)
{
	const struct ib_device *adapter = request->port ? &request->port->dev->ibdev : NULL;
	__be64 guid = adapter ? adapter->node_guid : cpu_to_be64(SIM_SWITCH_GUID);

	*(struct ib_node_info *)request->smp->data = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = adapter ? RDMA_NODE_IB_CA : RDMA_NODE_IB_SWITCH,
		.num_ports = adapter ? adapter->phys_port_cnt : SIM_SWITCH_PORTS,
		.sys_guid = guid,
		.node_guid = guid,
		.port_guid = cable_of(request)->endport.guids[0],
		.partition_cap = cpu_to_be16(SIM_PKEYS),
		.local_port_num = request->entry,
		.vendor_id = { SIM_VENDOR >> 16, SIM_VENDOR >> 8 & 0xff, SIM_VENDOR & 0xff },
	};
	return 0;
}

static u16 get_guids(const struct sim_request *request)
{
	if (modifier(request))
		return BAD_VALUE;
	memcpy(request->smp->data, cable_of(request)->endport.guids, IB_SMP_DATA_SIZE);
	return 0;
}

/* The first is the port's own. */
static u16 set_guids(const struct sim_request *request)
{
	const __be64 *guids = (const __be64 *)request->smp->data;

	if (modifier(request))
		return BAD_VALUE;
	for (int i = 1; i < SIM_GUIDS; i++)
		WRITE_ONCE(cable_of(request)->endport.guids[i], guids[i]);
	sim_cable_event(cable_of(request), IB_EVENT_GID_CHANGE);
	return 0;
}

/* The adapters enforce partitions, so the switch has a table for its port 0 alone. */
static u16 *pkey_block(const struct sim_request *request)
{
	u32 first = FIELD_GET(PKEY_BLOCK, modifier(request)) * WORDS_PER_BLOCK;

	if (first >= SIM_PKEYS || (!request->port && FIELD_GET(PKEY_PORT, modifier(request))))
		return NULL;
	return &cable_of(request)->endport.pkeys[first];
}

static u16 get_pkeys(const struct sim_request *request)
{
	__be16 *words = (__be16 *)request->smp->data;
	const u16 *pkeys = pkey_block(request);

	for (int i = 0; pkeys && i < WORDS_PER_BLOCK; i++)
		words[i] = cpu_to_be16(pkeys[i]);
	return pkeys ? 0 : BAD_VALUE;
}

static u16 set_pkeys(const struct sim_request *request)
{
	const __be16 *words = (const __be16 *)request->smp->data;
	u16 *pkeys = pkey_block(request);
	bool changed = false;

	if (!pkeys)
		return BAD_VALUE;
	for (int i = 0; i < WORDS_PER_BLOCK; i++) {
		changed |= pkeys[i] != be16_to_cpu(words[i]);
		WRITE_ONCE(pkeys[i], be16_to_cpu(words[i]));
	}
	if (changed)
		sim_cable_event(cable_of(request), IB_EVENT_PKEY_CHANGE);
	return 0;
}

static u16 get_switch_info(const struct sim_request *request)
{
	*(struct switch_info *)request->smp->data = (struct switch_info){
		.linear_cap = cpu_to_be16(SIM_FIRST_MLID),
		.multicast_cap = cpu_to_be16(SIM_MLIDS),
		.linear_top = cpu_to_be16(sim_switch->top_lid),
		.lifetime_and_change = FIELD_PREP(PACKET_LIFETIME, sim_switch->packet_lifetime) |
				       FIELD_PREP(PORT_CHANGED, sim_switch->port_changed),
	};
	return 0;
}

/* Writing the flag of a change clears it. */
static u16 set_switch_info(const struct sim_request *request)
{
	const struct switch_info *info = (const struct switch_info *)request->smp->data;

	if (be16_to_cpu(info->linear_top) >= SIM_FIRST_MLID)
		return BAD_VALUE;
	WRITE_ONCE(sim_switch->top_lid, be16_to_cpu(info->linear_top));
	sim_switch->packet_lifetime = FIELD_GET(PACKET_LIFETIME, info->lifetime_and_change);
	if (info->lifetime_and_change & PORT_CHANGED)
		sim_switch->port_changed = false;
	return 0;
}

static u8 *route_block(const struct sim_request *request)
{
	u64 first = (u64)modifier(request) * IB_SMP_DATA_SIZE;

	return first < SIM_FIRST_MLID ? &sim_switch->routes[first] : NULL;
}

static u16 get_routes(const struct sim_request *request)
{
	const u8 *routes = route_block(request);

	if (!routes)
		return BAD_VALUE;
	memcpy(request->smp->data, routes, IB_SMP_DATA_SIZE);
	return 0;
}

static u16 set_routes(const struct sim_request *request)
{
	u8 *routes = route_block(request);

	for (int i = 0; routes && i < IB_SMP_DATA_SIZE; i++)
		WRITE_ONCE(routes[i], request->smp->data[i]);
	return routes ? 0 : BAD_VALUE;
}

/* A block has one mask, of 16 ports, for each of 32 groups. */
static u16 *group_mask(const struct sim_request *request, int row)
{
	u32 group = FIELD_GET(GROUP_BLOCK, modifier(request)) * WORDS_PER_BLOCK + row;

	if (group >= SIM_MLIDS)
		return NULL;
	return &sim_switch->groups[group][FIELD_GET(GROUP_POSITION, modifier(request))];
}

static u16 get_group_ports(const struct sim_request *request)
{
	__be16 *words = (__be16 *)request->smp->data;

	if (!group_mask(request, 0))
		return BAD_VALUE;
	for (int i = 0; i < WORDS_PER_BLOCK; i++)
		words[i] = cpu_to_be16(*group_mask(request, i));
	return 0;
}

static u16 set_group_ports(const struct sim_request *request)
{
	const __be16 *words = (const __be16 *)request->smp->data;

	if (!group_mask(request, 0))
		return BAD_VALUE;
	for (int i = 0; i < WORDS_PER_BLOCK; i++)
		WRITE_ONCE(*group_mask(request, i), be16_to_cpu(words[i]));
	return 0;
}

static const struct attribute_row attributes[] = {
	{ IB_SMP_ATTR_NODE_DESC, get_description },
	{ IB_SMP_ATTR_NODE_INFO, get_node_info },
	{ IB_SMP_ATTR_GUID_INFO, get_guids, set_guids },
	{ IB_SMP_ATTR_PORT_INFO, sim_get_port_info, sim_set_port_info },
	{ IB_SMP_ATTR_PKEY_TABLE, get_pkeys, set_pkeys },
	{ IB_SMP_ATTR_SWITCH_INFO, get_switch_info, set_switch_info, .switch_only = true },
	{ IB_SMP_ATTR_LINEAR_FORWARD_TABLE, get_routes, set_routes, .switch_only = true },
	{ IB_SMP_ATTR_MCAST_FORWARD_TABLE, get_group_ports, set_group_ports, .switch_only = true },
};

static const struct attribute_row *find_attribute(const struct sim_request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (attributes[i].id == request->smp->attr_id)
			return attributes[i].switch_only && request->port ? NULL : &attributes[i];
	return NULL;
}

/* The reply to a change, made or refused, has the values that now hold. */
static u16 carry_out(const struct sim_request *request)
{
	const struct attribute_row *attribute = find_attribute(request);
	bool set = request->smp->method == IB_MGMT_METHOD_SET;
	u16 status;

	if (request->smp->base_version != IB_MGMT_BASE_VERSION || request->smp->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	if (!attribute || (set && !attribute->set))
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	status = set ? attribute->set(request) : 0;
	memset(request->smp->data, 0, IB_SMP_DATA_SIZE);
	return attribute->get(request) ?: status;
}

static bool passes_mkey(const struct ib_smp *smp, struct sim_endport *endport)
{
	if (!endport || !endport->mkey || smp->mkey == endport->mkey ||
	    (smp->method == IB_MGMT_METHOD_GET && endport->mkey_protection < MKEY_GUARDS_READING))
		return true;
	atomic_inc(&endport->bad_mkeys);
	return false;
}

/* PortInfo may name another port than the one that it came in by. */
static bool is_authorised(const struct sim_request *request)
{
	const struct ib_smp *smp = request->smp;

	return passes_mkey(smp, &cable_of(request)->endport) &&
	       (smp->attr_id != IB_SMP_ATTR_PORT_INFO ||
		passes_mkey(smp, sim_port_info_guard(request)));
}

/* Returns false if the SMP gets no reply. The caller holds the lock. */
bool sim_sma_answer(const struct sim_request *request)
{
	struct ib_smp *smp = request->smp;

	if (smp->method != IB_MGMT_METHOD_GET && smp->method != IB_MGMT_METHOD_SET)
		return false;
	if (!is_authorised(request))
		return false;
	smp->status = cpu_to_be16(carry_out(request));
	pr_debug("%s port %u: %s of attribute %#x, modifier %#x: status %#x\n",
		 request->port ? dev_name(&request->port->dev->ibdev.dev) : "switch",
		 request->entry, smp->method == IB_MGMT_METHOD_SET ? "set" : "get",
		 be16_to_cpu(smp->attr_id), modifier(request), be16_to_cpu(smp->status));
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	smp->method = IB_MGMT_METHOD_GET_RESP;
	return true;
}
