/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the files of lib/conn. */
#ifndef LIB_CONN_PARTS_H
#define LIB_CONN_PARTS_H

#include "base/clock.h"
#include "conn/conn.h"

/* A shorter wait is a stall only if the port has errors to show for it. */
#define LEAST_STALL_NS (NS_PER_SECOND / 2)
/* mlx5 registers a buffer, has the dump written to it, and lets it go. */
#define COMMANDS_PER_DUMP 3

/* A stalled connection, as a step from its owner to whom that waits for. */
struct wait {
	struct conn_owner *from, *to;
	struct wait *next_waiter; /* for the same owner */
};

/* look.c */
bool qp_has_one_peer(const struct object *qp);
bool qp_is_users_driver_qp(const struct object *qp);
void conn_device_free(void *data);

/* owners.c: made at first sight; NULL after a failure. */
struct conn_owner *conn_owner_find(struct conn_host *host, const struct object *qp);
int conn_owners_query(const struct conns *conns, struct session *session);
int conn_owners_take_paths(struct conn_host *host);
int conn_device_find_devx(struct conn_device *ours, struct session *session,
			  const struct device *device, const struct map *with_qps);
void conn_owner_free(void *data);

/* ports.c */
struct conn_port *conn_port_find(struct conn_device *device, u32 number);
int conn_ports_count(struct conn_device *ours, struct session *session,
		     const struct device *device);
void conn_port_free(void *port);

/* details.c: what the driver adds to @qp's record. */
int conn_read_details(struct conn *conn, const struct object *qp);
/* failure.c: by the names in rdma_sim's fields. */
const char *conn_failure_by_names(const char *cause, const char *status);
/* mlx5.c: false if @dump does not hold @conn's context. */
bool conn_take_mlx5_dump(struct conn *conn, struct span dump);

/* addresses.c */
int conns_read_addresses(struct conns *conns, struct session *session);
/* VALUE_UNKNOWN, or the enum gid_type of its source GID. */
u64 conn_gid_type(const struct conn *conn);
bool address_is_lid(const struct in6_addr *address);

/* places.c: where each address is. A device of NULL is any on @host. */
int place_add(struct conns *conns, const struct in6_addr *address, const struct conn_host *host,
	      const struct conn_device *device);
bool place_is_on(const struct conns *conns, const struct in6_addr *address,
		 const struct conn_host *host);
int conns_pair(struct conns *conns);
void places_free(struct conns *conns);

/* status.c */
/* After each look, with its port's counters. */
void conn_note_wait(struct conn *conn);
enum conn_status conn_judge(struct conn *conn);
/* What it sends has made progress. */
bool conn_sends(const struct conn *conn);
bool conn_has_live_psns(const struct conn *conn);
/* For a connection that neither moves nor is stalled; NULL if it is quiet or idle. */
const char *conn_why_unknown(const struct conn *conn);
/* Packets a second, or NAN. */
double conn_tx_rate(const struct conn *conn);
double conn_rx_rate(const struct conn *conn);

/* waits.c */
/* The waits end at it, or go round through it. */
bool conn_owner_is_end(const struct conn_owner *owner);
/* And it is known not to wait for others beyond. */
bool conn_owner_is_culprit(const struct conn_owner *owner);

/* verdict.c */
void conn_put_root(struct writer *text, const struct conn_owner *root);

/* words.c */
void conn_put_mismatch(struct writer *text, const struct conn *conn);
void conn_put_owner(struct writer *text, const struct conn_owner *owner);
/* NULL if it is not known. */
const char *conn_owner_state(const struct conn_owner *owner);

static inline bool has_risen(u64 rise)
{
	return rise && rise != VALUE_UNKNOWN;
}

#endif
