// SPDX-License-Identifier: GPL-2.0-only
/* What do a port's counters tell? */
#include "base/array.h"
#include "lib/check/checks.h"

/* Then it concerns all who use the port. rxe has a link_downed of its own. */
static bool is_of_link(const struct counter *counter)
{
	return counter->is_standard || !strcmp(counter->name, "link_downed");
}

/* A wrong P_Key or congestion raises some of the link's too. */
static bool is_up_to_users(const struct counter *counter)
{
	return !is_of_link(counter) || strstr(counter->name, "_constraint_") ||
	       strstr(counter->name, "_discards");
}

static enum blame blame_for(const struct port_facts *port, const struct counter *counter)
{
	return is_of_link(counter) ? BLAME_OURS : port->blame;
}

/* port_xmit_wait fills up on any busy fabric. */
static void found_full(const struct port_facts *port, const struct counter *counter,
		       struct diagnosis *out)
{
	found(out, counter_role(counter) == COUNTER_CONGESTION ? SEVERITY_NOTE : SEVERITY_WARNING,
	      "%s stands at its ceiling of %llu, so it counts no more", counter->name,
	      counter->value);
	set_apart(out, counter->name);
	label(out, "counter", counter->name);
	figure(out, "count", counter->value);
	advise(out,
	       "find what filled it; then reset the port's counters with infiniband-diags: perfquery -R -C %s -P %u",
	       QUOTED(port->now->device), port->now->number);
}

/* One that has been reset since the snapshot has risen by at least what it shows. */
static u64 rise_of(const struct port_facts *port, const struct counter *counter)
{
	const struct port *before = port->since ? port->since->now : port->before;
	const u64 earlier = before ? port_counter(before, counter->name) : VALUE_UNKNOWN;

	if (earlier == VALUE_UNKNOWN || counter->value == VALUE_UNKNOWN)
		return 0;
	if (counter->value < earlier)
		return port->since ? counter->value : 0;
	return counter->value - earlier;
}

/* Over the hours of a job, the transport gets over a lost packet on any network. */
static enum severity severity_of_rise(const struct port_facts *port, const struct counter *counter)
{
	if (counter->kind->symptom->is_routine || blame_for(port, counter) == BLAME_UNSURE ||
	    (port->since && !is_of_link(counter) && counter_role(counter) != COUNTER_FATAL))
		return SEVERITY_NOTE;
	return SEVERITY_WARNING;
}

static const char *remedy_for(const struct port_facts *port, const struct counter *counter)
{
	const struct remedy *remedy = &counter->kind->symptom->remedy;

	return port->device->is_infiniband && remedy->on_infiniband ? remedy->on_infiniband :
								      remedy->text;
}

static void found_risen(const struct port_facts *port, const struct counter *counter,
			struct diagnosis *out)
{
	const struct symptom *symptom = counter->kind->symptom;
	const u64 rise = rise_of(port, counter);

	found(out, severity_of_rise(port, counter), "%s rose by %llu %s%s: %s", counter->name, rise,
	      port->since ? "since the snapshot" : "during the check",
	      blame_for(port, counter) == BLAME_UNSURE ? ", perhaps for another user of the port" :
							 "",
	      symptom->meaning);
	set_apart(out, counter->name);
	label(out, "counter", counter->name);
	figure(out, "rise", rise);
	if (is_up_to_users(counter))
		spare_node(out);
	figure(out, "count", counter->value);
	advise(out, "%s", remedy_for(port, counter));
}

bool check_error_counters(const struct port_facts *port, struct diagnosis *out)
{
	if (!port_is_active(port) && !why_port_is_needed(port))
		return false;
	array_for_each(counter, port->now->counters, port->now->counter_count) {
		if (counter->kind && counter->kind->symptom && rise_of(port, counter) &&
		    blame_for(port, counter) != BLAME_OTHERS)
			found_risen(port, counter, out);
		if (counter_is_full(counter))
			found_full(port, counter, out);
	}
	return port->now->counter_count;
}

/* link_downed is the flaps'. For a process, they are from before its time as likely as not. */
bool check_past_errors(const struct port_facts *port, struct diagnosis *out)
{
	if (port->since || out->facts->process_count)
		return false;
	array_for_each(counter, port->now->counters, port->now->counter_count) {
		if (counter_role(counter) != COUNTER_FATAL || is_of_link(counter) ||
		    !counter->value || counter->value == VALUE_UNKNOWN || rise_of(port, counter))
			continue;
		found(out, SEVERITY_NOTE, "%s stands at %llu: at some time, %s", counter->name,
		      counter->value, counter->kind->symptom->meaning);
		set_apart(out, counter->name);
		label(out, "counter", counter->name);
		figure(out, "count", counter->value);
		advise(out, "if a job has just died, that may be why: %s",
		       remedy_for(port, counter));
	}
	return port->now->counter_count;
}

bool check_auto_mode(const struct port_facts *port, struct diagnosis *out)
{
	const struct driver *driver = port->now->driver;

	if (!port->is_auto_mode || !driver->name || driver->has_qp_counters)
		return true;
	found(out, SEVERITY_WARNING,
	      "it is in auto mode, but %s has no QP counters, so nothing is counted", driver->name);
	fix_in_netns(out, "rdma statistic qp set link %s/%u auto off", QUOTED(port->now->device),
		     port->now->number);
	return true;
}
