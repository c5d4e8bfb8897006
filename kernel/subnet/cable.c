// SPDX-License-Identifier: GPL-2.0-only
/* Plugging ports into the switch, and the state of the link between the two. */
#include "subnet/switch.h"

#define DEFAULT_GID_PREFIX 0xfe80000000000000ULL

struct sim_switch *sim_switch;
DEFINE_SPINLOCK(sim_switch_lock);

/* One that is not registered just now has no consumers; sim_enable_driver() catches up. */
void sim_cable_event(const struct sim_cable *cable, enum ib_event_type type)
{
	const struct sim_port *port = sim_cable_port(cable);

	if (port && ib_device_try_get(&port->dev->ibdev)) {
		sim_port_event(port, type);
		ib_device_put(&port->dev->ibdev);
	}
}

static void announce(const struct sim_cable *cable)
{
	struct sim_port *port = sim_cable_port(cable);

	if (port && ib_device_try_get(&port->dev->ibdev)) {
		sim_port_announce(port, cable->at_adapter.state == IB_PORT_ACTIVE);
		ib_device_put(&port->dev->ibdev);
	}
}

void sim_cable_set_state(struct sim_cable *cable, struct sim_cable_end *end,
			 enum ib_port_state state)
{
	WRITE_ONCE(end->state, state);
	announce(cable);
}

enum ib_port_phys_state sim_cable_phys_state(const struct sim_cable_end *end)
{
	if (end->state != IB_PORT_DOWN)
		return IB_PORT_PHYS_STATE_LINK_UP;
	return end->disabled ? IB_PORT_PHYS_STATE_DISABLED : IB_PORT_PHYS_STATE_POLLING;
}

static void set_link(struct sim_cable *cable, enum ib_port_state state)
{
	sim_cable_set_state(cable, &cable->at_switch, state);
	sim_cable_set_state(cable, &cable->at_adapter, state);
	sim_switch->port_changed = true;
	sim_trap_raise(sim_switch_endport());
}

/* The port keeps its LID and P_Keys, but only the subnet manager makes it active again. */
void sim_cable_take_down(struct sim_cable *cable)
{
	if (cable->at_switch.state == IB_PORT_DOWN)
		return;
	atomic64_inc(&cable->counters.link_downed);
	atomic64_inc(&sim_cable_port(cable)->counters.link.link_downed);
	set_link(cable, IB_PORT_DOWN);
}

/* Brings the link up if it can be, or else down. */
void sim_cable_train(struct sim_cable *cable)
{
	const struct sim_port *port = sim_cable_port(cable);

	if (!port || !sim_port_has_carrier(port) || cable->at_adapter.disabled ||
	    cable->at_switch.disabled)
		sim_cable_take_down(cable);
	else if (cable->at_switch.state == IB_PORT_DOWN)
		set_link(cable, IB_PORT_INIT);
	announce(cable);
}

static void reset_endport(struct sim_endport *endport, __be64 guid, u32 capabilities)
{
	*endport = (struct sim_endport){
		.gid_prefix = cpu_to_be64(DEFAULT_GID_PREFIX),
		.guids = { guid },
		.pkeys = { IB_DEFAULT_PKEY_FULL },
		.capabilities = capabilities,
	};
}

static int switch_on(void)
{
	sim_switch = kvzalloc(sizeof(*sim_switch), GFP_KERNEL);
	if (!sim_switch)
		return -ENOMEM;
	memset(sim_switch->routes, SIM_NO_PORT, sizeof(sim_switch->routes));
	for (int i = 0; i <= SIM_SWITCH_PORTS; i++)
		sim_switch->cables[i].at_switch.state = i ? IB_PORT_DOWN : IB_PORT_ACTIVE;
	reset_endport(sim_switch_endport(), cpu_to_be64(SIM_SWITCH_GUID), SIM_CAPABILITIES);
	return 0;
}

static void switch_off(void)
{
	sim_trap_cancel();
	kvfree(sim_switch);
	sim_switch = NULL;
}

/* A subnet manager gives up on a subnet in which a GUID appears twice. */
static struct sim_cable *find_socket(__be64 guid)
{
	struct sim_cable *vacant = ERR_PTR(-ENOSPC);

	for (int i = SIM_SWITCH_PORTS; i > 0; i--) {
		struct sim_cable *cable = &sim_switch->cables[i];

		if (!sim_cable_port(cable))
			vacant = cable;
		else if (cable->endport.guids[0] == guid)
			return ERR_PTR(-EADDRINUSE);
	}
	return vacant;
}

static void plug_into(struct sim_cable *cable, struct sim_port *port, __be64 guid)
{
	reset_endport(&cable->endport, guid,
		      SIM_CAPABILITIES | IB_PORT_CAP_MASK_NOTICE_SUP | IB_PORT_CLIENT_REG_SUP);
	cable->at_adapter = (struct sim_cable_end){ .state = IB_PORT_DOWN };
	/* Nobody can choose the socket, so none may stay switched off for the next device. */
	cable->at_switch.disabled = false;
	port->cable = cable;
	port->counters.far_end = &cable->counters;
	rcu_assign_pointer(cable->port, port);
	sim_switch->plugged++;
}

/* The link stays down until it is trained. Callers of this and the next take turns. */
int sim_cable_plug(struct sim_port *port, __be64 guid)
{
	struct sim_cable *cable;

	if (!sim_switch && switch_on())
		return -ENOMEM;
	spin_lock_irq(&sim_switch_lock);
	cable = find_socket(guid);
	if (!IS_ERR(cable))
		plug_into(cable, port, guid);
	spin_unlock_irq(&sim_switch_lock);
	return PTR_ERR_OR_ZERO(cable);
}

void sim_cable_unplug(struct sim_port *port)
{
	spin_lock_irq(&sim_switch_lock);
	sim_cable_take_down(port->cable);
	RCU_INIT_POINTER(port->cable->port, NULL);
	spin_unlock_irq(&sim_switch_lock);
	if (!--sim_switch->plugged)
		switch_off();
}
