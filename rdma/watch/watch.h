/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parts of `rdma watch`. It learns in two ways: BPF programs tell of things as they
 * happen, and looks at the host find what no hook shows. Both go through one memory of
 * QPs, processes and ports, so that each thing is said once.
 */
#ifndef RDMA_WATCH_WATCH_H
#define RDMA_WATCH_WATCH_H

#include "conn/conn.h"
#include "rdma/trace/tracer.h"
#include "rdma/watch/log.h"
#include "rdma/watch/pace.h"
#include "rdma/watch/snapshots.h"

/* Events that are no further apart than this may have one cause. */
#define FAILURE_HOLD_NS (NS_PER_SECOND / 20)

/* Whoever has had a connected QP: a process, or a module. */
struct holder {
	struct party party;
	bool is_wanted;
	u64 failed_qps;
	char first_cause[CAUSE_SIZE];
	struct in6_addr first_failed_peer;
	u64 cq_failed_at;
	struct map ports; /* by port_key(), those that it has used */
	struct in6_addr last_peer;
	u64 unknown_peers; /* of its QPs */
	bool has_many_peers;

	u64 ended_at; /* or 0 */
	bool has_status, is_judged;
	int status; /* as from wait(2) */
};

struct known_qp {
	u32 device, port, lqpn, rqpn;
	char device_name[DEVICE_NAME_SIZE]; /* as last seen */
	u64 holder;			    /* its key */
	struct in6_addr peer;		    /* zero if it is not known */
	struct path path;		    /* as it was set during the watch */
	u32 peer_pid;			    /* if the far end is on this host */
	u32 look;	/* the last one that saw it, or that came before its last event */
	u64 healthy_at; /* when it was last seen out of ERR; or 0 */
	u64 seen_at, modified_at;
	bool is_counted_unknown; /* among its holder's peers */
	bool seemed_stalled;	 /* at the last look */
	bool has_stalled;	 /* and that has been said */
	bool is_in_error;	 /* and whatever was to be said of that has been said */
};

struct known_port {
	char device[DEVICE_NAME_SIZE];
	u32 device_index, number;
	const char *fault;	/* "DOWN" or the like; NULL while it is active */
	const char *last_fault; /* from @down_at on, and until @up_at if that is later */
	u64 down_at, up_at;
	bool has_state;
	struct map counters; /* by kind */
	const struct counter_kind *last_fatal;
	u64 fatal_after, fatal_at;  /* the looks between which it rose */
	struct map gids, addresses; /* by hashes */
	bool tells_failures;	    /* its driver is hooked, so the counters add nothing to that */
	bool gids_have_changed;	    /* as an event has said */
	bool has_gids;		    /* its table has been read */
};

struct failure_facts {
	u64 time_ns;
	const char *cause, *port_fault; /* each may be NULL */
};

struct watch {
	struct trace *trace;
	struct session *session;
	struct log log;
	struct snapshots snapshots;
	u64 now; /* at the start of the tick */

	struct map holders, qps, devices, ports;
	struct failure *failures; /* that are still to be told */
	size_t failure_count;
	struct conns conns;
	u32 look;		/* at the connections, so far */
	bool has_devices;	/* they have been listed once */
	bool has_fresh_conns;	/* that are still to be judged */
	bool has_ended_holders; /* the same */
	struct pace conns_pace, ports_pace, gids_pace;
	u64 swept_at;
	u64 hooked_at;	   /* since when modifications of QPs have been seen, if at all */
	u64 lost, lost_at; /* events */
};

static inline u64 port_key(u32 device_index, u32 number)
{
	return (u64)device_index << 32 | number;
}

static inline bool watch_has_filter(const struct watch *watch)
{
	const struct trace_filter *filter = &watch->trace->filter;

	return filter->pid || filter->job_count || filter->ancestor;
}

static inline bool watch_has_hook(const struct watch *watch, const char *name)
{
	return watch->trace->probe && probe_is_attached(watch->trace->probe, name);
}

/* Has that hook missed nothing from @time_ns on? */
static inline bool watch_has_seen_all(const struct watch *watch, const char *hook, u64 time_ns)
{
	return watch_has_hook(watch, hook) && time_ns > max_u64(watch->lost_at, watch->hooked_at);
}

/* holders.c; those that return a holder fail only for lack of memory. */
u64 holder_key(u32 pid, u32 host_pid, const char *name);
struct party party_of_event(const struct watch *watch, const struct traced_owner *owner,
			    u64 time_ns);
struct holder *holder_of_event(struct watch *watch, const struct traced_owner *owner, u64 time_ns);
struct holder *holder_of_conn(struct watch *watch, const struct conn_owner *owner);
int holder_take_qp(struct holder *holder, struct known_qp *qp);
/* Zero unless all its QPs are known to have the same. */
struct in6_addr holder_only_peer(const struct holder *holder);
void holder_take_failure(struct holder *holder, const struct incident *failure);
void holders_take_end(struct watch *watch, const struct traced_owner *owner, int status,
		      u64 time_ns);
/* "was killed by SIGKILL" or the like. */
void holder_put_end(struct writer *text, const struct holder *holder);
/* Notice those that have ended without an event, and forget those that ended long ago. */
void holders_sweep(struct watch *watch);
/* Tell of the ends that bear on a failure. */
int holders_judge(struct watch *watch);
void holder_free(void *data);

/* qps.c */
struct known_qp *qp_find(const struct watch *watch, u32 device, u32 lqpn);
/*
 * Merge @seen with what is known of that QP, unless it is another with the same number.
 * @is_listed: it comes from a look, which knows better than an event whose it is.
 */
struct known_qp *qp_remember(struct watch *watch, const struct known_qp *seen, bool is_listed);
/* The port of this host that it leads to, if there is exactly one. */
const struct known_port *qp_far_port(const struct watch *watch, const struct known_qp *qp);
struct incident qp_incident(const struct watch *watch, const struct known_qp *qp,
			    enum watch_event event, u64 time_ns);
/* For each process whose connections go through @port, which is no longer active. */
int qps_report_cut_off(struct watch *watch, const struct known_port *port, u64 time_ns);

/* failures.c */
/* Nothing happens if @qp is known to be in ERR. */
int failures_add(struct watch *watch, struct known_qp *qp, struct failure_facts facts);
int failures_report(struct watch *watch, u64 until);

/* programs.c */
void watch_choose_programs(struct program programs[TRACER_MAX_PROGRAMS]);

/* events.c: for the three programs */
int watch_take_qp_event(struct trace *trace, const void *data);
int watch_take_cm_event(struct trace *trace, const void *data);
int watch_take_mr_event(struct trace *trace, const void *data);

/* conns.c. A look is judged only after the events up to it, which explain more. */
int look_at_conns(struct watch *watch, u64 *firmware_commands);
int judge_conns(struct watch *watch);

/* ports.c */
/* For a device that an event names, and that may be newer than the last look. */
int watch_find_device(struct watch *watch, const struct traced_device *device, u64 time_ns);
int look_at_ports(struct watch *watch, u64 *firmware_commands);
/* The kernel has said that it is active now, or no longer. */
int port_take_event(struct watch *watch, const struct traced_device *device, u32 number,
		    bool is_active, u64 time_ns);
/* Has a process or module that is still there had a connection on it? */
bool port_is_in_use(const struct watch *watch, const struct known_port *port);
void known_port_free(void *data);

/* counters.c */
int port_take_counters(struct watch *watch, struct known_port *known, const struct port *port);

/* gids.c */
void gids_take_event(struct watch *watch, u32 device_index, u32 number);
int look_at_gids(struct watch *watch, u64 *firmware_commands);
bool port_has_address(const struct known_port *port, const struct in6_addr *address);

#endif
