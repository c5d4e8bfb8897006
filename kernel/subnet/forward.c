// SPDX-License-Identifier: GPL-2.0-only
/* Where traffic goes: by the tables that the subnet manager has given the switch. Takes no lock. */
#include <rdma/ib_sa.h>

#include "subnet/switch.h"

#define PKEY_FULL_MEMBER 0x8000
#define PKEY_PARTITION 0x7fff

/* Two limited members of a partition cannot talk to each other. */
bool sim_pkeys_match(u16 a, u16 b)
{
	return a & PKEY_PARTITION && !((a ^ b) & PKEY_PARTITION) && (a | b) & PKEY_FULL_MEMBER;
}

/* Returns the index of a key that admits @pkey, or -ENOENT. */
int sim_pkey_find(const struct sim_endport *endport, u16 pkey)
{
	for (int i = 0; i < SIM_PKEYS; i++)
		if (sim_pkeys_match(sim_pkey_at(endport, i), pkey))
			return i;
	return -ENOENT;
}

u8 sim_switch_port_for(u16 lid)
{
	return lid <= READ_ONCE(sim_switch->top_lid) ? READ_ONCE(sim_switch->routes[lid]) :
						       SIM_NO_PORT;
}

bool sim_switch_has_lid(u16 lid)
{
	return sim_endport_has_lid(sim_switch_endport(), lid);
}

/* An armed port receives already, so that the two ends need not be activated at once. */
static bool carries(const struct sim_cable_end *sender, const struct sim_cable_end *receiver)
{
	return READ_ONCE(sender->state) == IB_PORT_ACTIVE &&
	       READ_ONCE(receiver->state) >= IB_PORT_ARMED;
}

/* Does data from this adapter get as far as the switch? */
bool sim_switch_hears(const struct sim_cable *from)
{
	return carries(&from->at_adapter, &from->at_switch);
}

static bool has_gid(const struct sim_endport *endport, const union ib_gid *gid)
{
	__be64 guid = gid->global.interface_id;

	if (guid == cpu_to_be64(IB_SA_WELL_KNOWN_GUID))
		return READ_ONCE(endport->capabilities) & IB_PORT_SM;
	for (int i = 0; guid && i < SIM_GUIDS; i++)
		if (READ_ONCE(endport->guids[i]) == guid)
			return true;
	return false;
}

static struct sim_cable *next_cable(u16 dlid)
{
	u8 out = sim_switch_port_for(dlid);
	struct sim_cable *to;

	if (!out || out == SIM_NO_PORT)
		return NULL;
	to = &sim_switch->cables[out];
	return carries(&to->at_switch, &to->at_adapter) ? to : NULL;
}

/* For data. Returns NULL where it is lost, and @from where the adapter loops it back. */
struct sim_cable *sim_switch_forward(struct sim_cable *from, const struct sim_path *path)
{
	struct sim_cable *to;

	if (!sim_switch_hears(from))
		return NULL;
	to = sim_endport_has_lid(&from->endport, path->dlid) ? from : next_cable(path->dlid);
	if (!to || !sim_endport_has_lid(&to->endport, path->dlid))
		return NULL;
	return !path->global || has_gid(&to->endport, &path->dgid) ? to : NULL;
}

/* The sender's own adapter needs no entry in the table. */
bool sim_switch_floods(const struct sim_cable *from, u16 mlid, const struct sim_cable *to)
{
	size_t out = to - sim_switch->cables;
	u16 group = mlid - SIM_FIRST_MLID;

	if (!sim_switch_hears(from) || group >= SIM_MLIDS)
		return false;
	return to == from || (carries(&to->at_switch, &to->at_adapter) &&
			      READ_ONCE(sim_switch->groups[group][out / SIM_PORTS_PER_MASK]) &
				      BIT(out % SIM_PORTS_PER_MASK));
}
