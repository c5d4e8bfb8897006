/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Connected QPs on one host or many: what each does, which is its far end, and who waits for
 * whom. All is copied, so that it outlasts the session that it came from.
 */
#ifndef CONN_CONN_H
#define CONN_CONN_H

#include "bpf/qp_failure.h"
#include "obj/cm_id.h"
#include "obj/driver.h"
#include "port/gid.h"
#include "query/qp.h"
#include "record/filter.h"
#include "sys/job.h"

#define ADDRESS_TEXT_SIZE INET6_ADDRSTRLEN

enum conn_status {
	CONN_UNKNOWN,
	CONN_CONNECTING,
	CONN_MOVING,
	CONN_IDLE,
	CONN_QUIET,
	CONN_STALLED,
	CONN_FAILED,
};

enum far_end {
	FAR_UNKNOWN,
	FAR_PAIRED,
	FAR_MISSING, /* no host that we have seen has the peer's address */
	FAR_GONE,
	FAR_UNREADY, /* a QP of that number is still in INIT */
};

struct conn_host {
	struct conn_host *next;
	char name[sizeof(((struct host_identity *)0)->name)];
	struct map devices, owners;
	u64 firmware_commands; /* that the last look has cost */
	u32 number, looks, detailed_pid;
	bool has_ended;
	bool has_new_ends;				 /* since its addresses were read */
	bool is_partial, lacks_queries, lacks_addresses; /* some could not be read */
};

struct conn_device {
	struct conn_host *host;
	char name[DEVICE_NAME_SIZE];
	u32 index;
	const struct driver *driver;
	bool is_iwarp, is_roce;
	struct map conns, ports; /* by number */
	u32 look, last_seen;	 /* the last look that listed it whole, and that found it */
	u64 time, elapsed_ns;	 /* of that look, and since the one before */
	bool hides_qps;		 /* some process seems to use DEVX */
	bool has_known_contexts; /* one of the driver's raw ones has been understood */
	int context_error;	 /* why they cannot be had */
};

/* Figures of a port's counters; each may be VALUE_UNKNOWN. */
struct port_tally {
	u64 packets, errors, rnr_naks;
};

struct conn_port {
	struct conn_device *device;
	u32 number;
	const char *fault; /* its state, unless that is ACTIVE or unknown */
	struct port_tally total, rise;
	u64 psn_steps; /* of all its QPs, in this look */
	bool may_wrap; /* a PSN may have gone all the way round since the look before */
	u16 lid;
	struct map gids; /* those that are in use, by index */
};

/* Whoever holds connections. In the waits it may also stand for a peer that we cannot see. */
struct conn_owner {
	struct conn_host *host;
	u32 pid; /* 0 for the kernel and the unknown */
	char name[DEVICE_NAME_SIZE];
	u64 uid, rank;
	struct job job;
	char state;	 /* the letter in /proc, or 0 */
	bool is_stopped; /* at each of the last two looks */
	u32 look;

	bool is_queried;
	struct qp_answers queried; /* until they are matched with these */
	struct listed_qp *listed;
	size_t listed_count;

	struct waits {
		struct wait *first, *waiters;
		struct conn_owner *root, *next_in_queue;
		const struct conn *leads_here; /* for a peer that we cannot see */
		u32 depth;		       /* steps from its root */
		bool has_peers, has_moving, may_wait_unseen, has_port_down, is_visited, is_in_cycle,
			is_shown;
	} waits;
};

/* Each may be NOT_TOLD. */
struct conn_sample {
	struct qp_sample qp;
	u32 acked_psn, outstanding;
};

struct conn {
	struct conn_port *port;
	struct conn_owner *owner;
	u32 lqpn, rqpn, look;
	u32 receives;			/* that are posted, or NOT_TOLD */
	struct conn_sample before, now; /* @before's state is NOT_TOLD at the first look */
	u64 waited_ns;			/* with work outstanding and no progress */
	const char *failure;		/* in words, if the driver tells */
	struct endpoint local, peer;
	struct path path;
	u8 type;

	/* From conns_join() */
	u8 status, far_end;
	bool is_shown;
	const struct conn *far;
	const struct conn_host *far_host; /* where there is no far end, but its host is known */
};

/* Zeroed, it is empty. */
struct conns {
	bool is_fleet;		      /* so a peer may be on another of the hosts */
	const struct filter *queries; /* borrow from the owners of the rows that pass; or NULL */
	u32 detailed_pid;   /* unless 0, the only one whose QPs are worth firmware commands */
	struct scope scope; /* of the next look */
	/* Count only on devices that have connections, and keep the QPs' listings: see kept.h. */
	bool is_frugal;

	bool is_followed;	 /* by conns_update() */
	struct conn_host *hosts; /* the last one first */
	struct conn **list;	 /* after conns_join(), each culprit before its victims */
	size_t count;
	struct map places;
	struct map outsiders; /* owners that stand for peers out of sight */
	struct wait *waits;
	size_t wait_count;
};

/* Add the session's host: look at it twice, or at each frame of a snapshot. */
int conns_measure(struct conns *conns, struct session *session, u64 interval_ns);
/* The same in steps, for callers that keep their own time. */
int conns_look(struct conns *conns, struct session *session);
int conns_end_host(struct conns *conns, struct session *session);
/* Pair the ends, judge each, and follow the waits. */
int conns_join(struct conns *conns);
/* For those who stay: look at the one host again, forget what has gone, and join. */
int conns_update(struct conns *conns, struct session *session);
/* From elsewhere, for the next update; nothing happens unless the last one saw that QP. */
void conns_learn_path(struct conns *conns, u32 device_index, u32 lqpn, const struct path *path);
void conns_free(struct conns *conns);

/* Its records are made by conn_put(). A field that is FIELD_VARIES is not known at first look. */
extern const struct schema conn_schema;
int conn_put(const struct conn *conn, struct sink *sink);

/* An end's address is an IP address, a GID or a LID; zero if it is not known. */
struct in6_addr address_of_path(const struct path *path);
bool address_is_known(const struct in6_addr *address);
/* Empty if it is not known. */
const char *address_text(const struct in6_addr *address, char text[ADDRESS_TEXT_SIZE]);

/* NULL if its cause is not known. */
const char *conn_failure_words(struct qp_failure failure);
extern const struct names completion_status_names;
/* Why it is stalled, failed, unknown or a culprit; nothing for others. */
void conn_put_cause(struct writer *text, const struct conn *conn);
/* "QP 17 on mlx5_0, to PEER, is stalled: CAUSE" */
void conn_put_sentence(struct writer *text, const struct conn *conn);
/* Is it in ERR because its owner or the connection manager put it there? */
bool conn_was_closed(const struct conn *conn);
/* Have conns_warn() speak of the root of its waits. */
void conn_mark_shown(struct conn *conn);
/* Where the waits of the marked connections end, and what could not be seen. */
void conns_warn(const struct conns *conns);

/* Is it connected, and has not failed? */
static inline bool conn_is_live(const struct conn *conn)
{
	return conn->status != CONN_FAILED && conn->status != CONN_CONNECTING;
}

static inline const struct conn_host *conn_host(const struct conn *conn)
{
	return conn->port->device->host;
}

#endif
