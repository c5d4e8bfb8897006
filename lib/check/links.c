// SPDX-License-Identifier: GPL-2.0-only
/* Is a port's link up, managed and steady? */
#include "base/array.h"
#include "lib/check/checks.h"

#define MANY_FLAPS 5
#define SEE_LOG \
	"the kernel's log says when; if it goes on, reseat or replace the cable or transceiver"

static bool was_active(const struct port_facts *earlier)
{
	return earlier && port_is_active(earlier);
}

const char *why_port_is_needed(const struct port_facts *port)
{
	if (port->own_qps || port->has_connected_qps)
		return "QPs use it";
	if (port->device->is_used && port->device->port_count == 1)
		return "the process uses it";
	if (port->is_named)
		return "the process's variables name it";
	if (port->has_address)
		return "it has an address";
	if (port->serves_namespaces)
		return "it has an address in another namespace";
	if (port->device->is_virtual)
		return NULL;
	if (was_active(port->since))
		return "it was up in the earlier snapshot";
	return was_active(port->baseline) ? "the baseline has it up" : NULL;
}

/* It has a link, and waits to be configured. So may an idle VF, for ever. */
static bool lacks_manager(const struct port_facts *port)
{
	return port->now->state >= PORT_STATE_INIT && !port_is_active(port) &&
	       !port->device->is_roce && !port->device->is_iwarp &&
	       (!port->device->is_virtual || why_port_is_needed(port));
}

static void found_spare(const struct port_facts *port, struct diagnosis *out)
{
	found(out, SEVERITY_NOTE,
	      "its state is %s, physically %s, and nothing shows that it is needed",
	      port->now->state_name, port->now->physical_state_name);
	set_apart(out, port->device->is_virtual ? "virtual" : "");
	if (port->netdev->index && !port->netdev->is_up)
		advise(out, "if it should be up: ip link set dev %s up",
		       QUOTED(port->netdev->name));
	else
		advise(out, "if it should be up, check its cable and switch port");
}

bool check_link(const struct port_facts *port, struct diagnosis *out)
{
	const char *reason = why_port_is_needed(port);
	const struct port *now = port->now;

	if (port_is_active(port) || lacks_manager(port))
		return true;
	if (!reason) {
		found_spare(port, out);
		return true;
	}
	found(out, SEVERITY_ERROR, "its state is %s, physically %s, although %s", now->state_name,
	      now->physical_state_name, reason);
	if (port->netdev->index && !port->netdev->is_up)
		fix_in_netns(out, "ip link set dev %s up", QUOTED(now->netdev));
	else
		advise(out, "check its cable and switch port");
	return true;
}

/* Unless one of them is an error already. */
bool check_any_port(const struct facts *facts, struct diagnosis *out)
{
	size_t count = 0;

	array_for_each(port, facts->ports, facts->port_count) {
		if (!port->device->is_judged || port->now->is_representor)
			continue;
		if (port_is_active(port) || why_port_is_needed(port) || lacks_manager(port))
			return true;
		count++;
	}
	if (!count || facts->device || !facts_know(facts, TOPIC_PORTS))
		return false;
	found(out, facts->process_count ? SEVERITY_ERROR : SEVERITY_WARNING,
	      "no port is active, out of %zu", count);
	figure(out, "ports", count);
	advise(out, "check the cables and the switch");
	return true;
}

/* A VF may share the LID of the function on which one runs. */
static bool has_lost_manager(const struct port_facts *port)
{
	return port_is_active(port) && port->now->has_lost_manager && port->has_smi_qp &&
	       !port->device->is_virtual;
}

bool check_subnet_manager(const struct port_facts *port, struct diagnosis *out)
{
	if (lacks_manager(port))
		found(out, SEVERITY_ERROR,
		      "its link is up, but its state is %s: no subnet manager has configured it",
		      port->now->state_name);
	else if (has_lost_manager(port))
		found(out, SEVERITY_WARNING,
		      "the subnet manager ran on this port, and no other has taken over: traffic goes on, but no path can be looked up and no port can come up");
	else
		return port->device->is_infiniband;
	advise(out,
	       "start a subnet manager, such as opensm, on this fabric, or read the log of the one that runs");
	return true;
}

bool check_pkeys(const struct port_facts *port, struct diagnosis *out)
{
	const struct pkeys *pkeys = &port->pkeys;

	if (!pkeys->is_known || pkeys->is_first_full)
		return pkeys->is_known;
	if (!pkeys->count)
		found(out, SEVERITY_ERROR, "it has no P_Key, so it belongs to no partition");
	else if (!pkeys->has_full)
		found(out, SEVERITY_WARNING,
		      "it is only a limited member of its partitions (%s), and so reaches no other such",
		      pkeys->text);
	else
		found(out, SEVERITY_NOTE,
		      "it is no full member at P_Key index 0, which programs use unless told otherwise; it has %s",
		      pkeys->text);
	label(out, "pkeys", pkeys->text);
	advise(out, "compare that with the subnet manager's partitions");
	return true;
}

bool check_gsi_qp(const struct port_facts *port, struct diagnosis *out)
{
	const struct driver *driver = port->device->driver;
	const struct port *now = port->now;

	if (!port_is_active(port) || port->gsi_state == VALUE_UNKNOWN)
		return false;
	if (port->gsi_state == QP_STATE_RTS)
		return true;
	found(out, SEVERITY_ERROR,
	      "its management QP 1 is in state %s, so every connect will hang although the link is up",
	      names_lookup(&qp_state_names, port->gsi_state));
	if (driver->is_software && *now->netdev && !port->own_qps && !port->other_qps) {
		fix_in_netns(out, "rdma link delete %s", QUOTED(now->device));
		fix_in_netns(out, "rdma link add %s type %s netdev %s", QUOTED(now->device),
			     driver->name, QUOTED(now->netdev));
	} else {
		advise(out,
		       "end its users; then delete the link and add it again, or reload the device's driver");
	}
	return true;
}

static u64 link_downs(const struct port_facts *port)
{
	array_for_each(counter, port->now->counters, port->now->counter_count)
		if (!strcmp(counter->name, "link_downed"))
			return counter_is_full(counter) ? VALUE_UNKNOWN : counter->value;
	return VALUE_UNKNOWN;
}

/* A rise of link_downed is error_counter's to tell. */
static bool judge_flaps_since(const struct port_facts *port, struct diagnosis *out)
{
	const struct netdev *now = port->netdev, *then = port->since->netdev;

	if (now->index != then->index || now->carrier_losses == VALUE_UNKNOWN)
		return link_downs(port) != VALUE_UNKNOWN;
	if (now->carrier_losses <= then->carrier_losses ||
	    link_downs(port) != link_downs(port->since))
		return true;
	found(out, SEVERITY_WARNING, "%s's count of lost carriers rose by %llu since the snapshot",
	      now->name, now->carrier_losses - then->carrier_losses);
	figure(out, "flaps", now->carrier_losses - then->carrier_losses);
	advise(out, "reseat or replace the cable or transceiver");
	return true;
}

/* Some drivers drop the carrier whenever a setting of the netdev changes. */
static bool judge_carrier(const struct port_facts *port, struct diagnosis *out)
{
	const u64 losses = port->netdev->carrier_losses;

	if (losses == VALUE_UNKNOWN || losses < MANY_FLAPS || port->device->is_virtual)
		return losses != VALUE_UNKNOWN;
	found(out, SEVERITY_NOTE,
	      "%s has lost its carrier %llu times, by flaps or by changes of its settings",
	      port->netdev->name, losses);
	figure(out, "flaps", losses);
	advise(out, SEE_LOG);
	return true;
}

/* The count does not say when, so it takes more than one a day to be a warning. */
bool check_flaps(const struct port_facts *port, struct diagnosis *out)
{
	const u64 flaps = link_downs(port), days = out->facts->uptime_seconds / SECONDS_PER_DAY;

	if (!port_is_active(port))
		return false;
	if (port->since)
		return judge_flaps_since(port, out);
	if (!flaps || flaps == VALUE_UNKNOWN)
		return judge_carrier(port, out) || !flaps;
	found(out, flaps >= MANY_FLAPS && flaps > days ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "its link has gone down %llu time%s since it began to count", flaps,
	      flaps == 1 ? "" : "s");
	figure(out, "flaps", flaps);
	advise(out, SEE_LOG);
	return true;
}

bool check_controllers(const struct facts *facts, struct diagnosis *out)
{
	array_for_each(controller, facts->controllers, facts->controller_count) {
		const char *state = controller->state;

		if (strcmp(state, "connecting") != 0 && strcmp(state, "resetting") != 0 &&
		    strcmp(state, "dead") != 0)
			continue;
		about(out, "%s", controller->name);
		found(out, SEVERITY_WARNING,
		      "this NVMe controller has no connection to %s: its state is %s",
		      controller->address, state);
		label(out, "state", state);
		advise(out,
		       "check the target and the way to it; 'rdma trace cm' shows why each attempt fails");
	}
	return facts->controller_count;
}
