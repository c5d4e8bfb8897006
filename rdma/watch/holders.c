// SPDX-License-Identifier: GPL-2.0-only
/* The processes that hold QPs, remembered beyond their end. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/error.h"
#include "rdma/trace/processes.h"
#include "rdma/watch/watch.h"

/* A peer that waits for one that has ended may take minutes to give up. */
#define MEMORY_NS (300 * NS_PER_SECOND)
#define MAX_REMEMBERED 4096
/* The longest time from a failure to the exit that it is taken to bear on. */
#define AFTERMATH_NS (10 * NS_PER_SECOND)

u64 holder_key(u32 pid, u32 host_pid, const char *name)
{
	if (pid)
		return pid;
	return host_pid ? BIT(32) | host_pid : BIT(63) | hash_bytes(0, name, strlen(name));
}

/* Events still come while the kernel clears up after a process. Later its pid is another's. */
static bool is_long_gone(const struct holder *holder, u64 time_ns)
{
	return holder->is_judged && time_ns > holder->ended_at + AFTERMATH_NS;
}

static u64 key_of_owner(const struct traced_owner *owner)
{
	return holder_key(owner->pid, owner->host_pid, owner->comm);
}

/* If the process had gone before its job or rank could be read, what is remembered stands. */
struct party party_of_event(const struct watch *watch, const struct traced_owner *owner,
			    u64 time_ns)
{
	const struct holder *holder = map_get(&watch->holders, key_of_owner(owner));
	const struct process_facts *facts = processes_find(owner);
	struct party party = { owner->pid, .is_kernel = !owner->host_pid };
	const bool is_known = holder && *holder->party.name && !is_long_gone(holder, time_ns);

	if (is_known)
		party = holder->party;
	/* While the kernel clears up, an event may bear the name of a thread. */
	if (!is_known || !holder->ended_at || time_ns < holder->ended_at)
		snprintf(party.name, sizeof(party.name), "%s", owner->comm);
	if (facts && *facts->job)
		memcpy(party.job, facts->job, sizeof(party.job));
	if (facts && facts->rank != VALUE_UNKNOWN) {
		party.rank = facts->rank;
		party.has_rank = true;
	}
	return party;
}

static struct holder *find_or_add(struct watch *watch, u64 key, u64 time_ns)
{
	struct holder *holder = map_get(&watch->holders, key);

	if (holder && is_long_gone(holder, time_ns))
		holder_free(map_remove(&watch->holders, key));
	return map_get_or_add(&watch->holders, key, sizeof(*holder));
}

struct holder *holder_of_event(struct watch *watch, const struct traced_owner *owner, u64 time_ns)
{
	struct holder *holder = find_or_add(watch, key_of_owner(owner), time_ns);

	if (!holder)
		return NULL;
	holder->party = party_of_event(watch, owner, time_ns);
	holder->is_wanted = true;
	return holder;
}

struct holder *holder_of_conn(struct watch *watch, const struct conn_owner *owner)
{
	struct holder *holder = find_or_add(watch, holder_key(owner->pid, 0, owner->name),
					    watch->now);

	if (!holder || *holder->party.name)
		return holder;
	holder->party = (struct party){ owner->pid, .rank = owner->rank,
					.has_rank = owner->rank != VALUE_UNKNOWN,
					.is_kernel = !owner->pid };
	memcpy(holder->party.name, owner->name, sizeof(owner->name));
	memcpy(holder->party.job, owner->job.name, sizeof(owner->job.name));
	holder->is_wanted = trace_wants_process(watch->trace, owner->pid);
	return holder;
}

int holder_take_qp(struct holder *holder, struct known_qp *qp)
{
	const bool is_known = address_is_known(&qp->peer);

	/* Each port has a QP for management, which is no connection. */
	if (!qp->rqpn)
		return 0;
	holder->unknown_peers += !is_known - qp->is_counted_unknown;
	qp->is_counted_unknown = !is_known;
	if (is_known) {
		holder->has_many_peers |= address_is_known(&holder->last_peer) &&
					  !IN6_ARE_ADDR_EQUAL(&holder->last_peer, &qp->peer);
		holder->last_peer = qp->peer;
	}
	return map_put(&holder->ports, port_key(qp->device, qp->port), holder);
}

struct in6_addr holder_only_peer(const struct holder *holder)
{
	return holder->has_many_peers || holder->unknown_peers ? in6addr_any : holder->last_peer;
}

void holder_take_failure(struct holder *holder, const struct incident *failure)
{
	if (holder->failed_qps++)
		return;
	memcpy(holder->first_cause, failure->cause, sizeof(holder->first_cause));
	holder->first_failed_peer = failure->peer;
}

static void take_end(struct watch *watch, struct holder *holder, u64 time_ns)
{
	holder->ended_at = time_ns;
	watch->has_ended_holders = true;
}

void holders_take_end(struct watch *watch, const struct traced_owner *owner, int status,
		      u64 time_ns)
{
	struct holder *holder = map_get(&watch->holders,
					holder_key(owner->pid, owner->host_pid, ""));

	if (!holder || holder->has_status || holder->is_judged)
		return;
	holder->status = status;
	holder->has_status = true;
	take_end(watch, holder, time_ns);
	/* On a NIC, the counters may be all that is left of a QP that failed a moment ago. */
	watch->ports_pace.is_hurried |= status && holder->is_wanted;
}

void holder_put_end(struct writer *text, const struct holder *holder)
{
	const int status = holder->status;

	if (!holder->has_status)
		put_string(text, "has ended");
	else if (WIFEXITED(status))
		put_format(text, "exited with status %d", WEXITSTATUS(status));
	else
		put_format(text, "was killed by signal %d (%s)", WTERMSIG(status),
			   strsignal(WTERMSIG(status)));
}

static bool is_forgotten(const void *data, const void *context)
{
	const struct holder *holder = data;
	const struct watch *watch = context;

	return holder->is_judged &&
	       (watch->holders.count > MAX_REMEMBERED || watch->now > holder->ended_at + MEMORY_NS);
}

void holders_sweep(struct watch *watch)
{
	struct holder *holder;

	map_prune(&watch->holders, is_forgotten, watch, holder_free);
	map_for_each(holder, &watch->holders)
		if (holder->party.pid && !holder->ended_at && kill((pid_t)holder->party.pid, 0) &&
		    errno == ESRCH)
			take_end(watch, holder, watch->now);
}

/* One that it used, and on which a fatal counter rose as it ended. */
static const struct known_port *find_troubled_port(const struct watch *watch,
						   const struct holder *holder)
{
	const struct known_port *port;

	map_for_each(port, &watch->ports)
		if (port->last_fatal && !port->tells_failures &&
		    port->fatal_after <= holder->ended_at &&
		    port->fatal_at + AFTERMATH_NS >= holder->ended_at &&
		    map_get(&holder->ports, port_key(port->device_index, port->number)))
			return port;
	return NULL;
}

static bool was_asked_to_end(int status)
{
	return WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT ||
				       WTERMSIG(status) == SIGHUP);
}

static void add_coincidence(const struct known_port *port, struct incident *end)
{
	const u64 span = max_u64(port->fatal_at, end->time_ns) - port->fatal_after;

	memcpy(end->device, port->device, sizeof(end->device));
	end->port = port->number;
	incident_explain(end, "within %llu s of that, %s rose on %s/%u, a port that it used: %s",
			 span / NS_PER_SECOND + 1, port->last_fatal->name, port->device,
			 port->number, port->last_fatal->symptom->meaning);
}

/* False if there is nothing to say. */
static bool explain_end(const struct watch *watch, const struct holder *holder,
			struct incident *end)
{
	const bool is_abnormal = holder->status && !was_asked_to_end(holder->status);
	const struct known_port *port = is_abnormal ? find_troubled_port(watch, holder) : NULL;

	if (holder->failed_qps) {
		memcpy(end->cause, holder->first_cause, sizeof(end->cause));
		end->peer = holder->first_failed_peer;
		return true;
	}
	end->level = WTERMSIG(holder->status) == SIGKILL && !port ? LEVEL_NOTE : LEVEL_WARNING;
	end->peer = holder_only_peer(holder);
	if (port)
		add_coincidence(port, end);
	return port || (is_abnormal && WIFSIGNALED(holder->status));
}

static int judge(struct watch *watch, const struct holder *holder)
{
	struct incident end = { EVENT_PROCESS_EXIT, .time_ns = holder->ended_at,
				.party = holder->party };
	struct writer what = WRITER_TO_MEMORY;
	int err;

	if (!holder->is_wanted || !explain_end(watch, holder, &end))
		return 0;
	holder_put_end(&what, holder);
	if (holder->failed_qps == 1)
		put_string(&what, ", after a QP had failed");
	else if (holder->failed_qps)
		put_format(&what, ", after %llu QPs had failed; the first", holder->failed_qps);
	err = log_put(&watch->log, &end, "it %s", writer_string(&what));
	writer_free(&what);
	return err;
}

/* The ports may not be due for a while, and their counters may be the only evidence. */
static bool awaits_evidence(const struct watch *watch, const struct holder *holder)
{
	if (watch->trace->is_over)
		return false;
	return holder->ended_at + FAILURE_HOLD_NS > watch->now ||
	       (holder->status && holder->is_wanted && !holder->failed_qps &&
		watch->ports_pace.looked_at < holder->ended_at);
}

int holders_judge(struct watch *watch)
{
	struct holder *holder;
	int err = 0;

	if (!watch->has_ended_holders)
		return 0;
	watch->has_ended_holders = false;
	map_for_each(holder, &watch->holders) {
		if (err || !holder->ended_at || holder->is_judged)
			continue;
		holder->is_judged = !awaits_evidence(watch, holder);
		watch->has_ended_holders |= !holder->is_judged;
		err = holder->is_judged ? judge(watch, holder) : 0;
	}
	return err;
}

void holder_free(void *data)
{
	struct holder *holder = data;

	map_clear(&holder->ports, NULL);
	free(holder);
}
