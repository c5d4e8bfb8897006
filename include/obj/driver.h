/* SPDX-License-Identifier: GPL-2.0-only */
/* What each driver counts, hides and cannot do. rdma-drivers(7) says the same in words. */
#ifndef OBJ_DRIVER_H
#define OBJ_DRIVER_H

#include "obj/session.h"

enum counter_role {
	COUNTER_NONE, /* also for one whose events another counter has */
	COUNTER_TX_BYTES,
	COUNTER_RX_BYTES,
	COUNTER_TX_PACKETS,
	COUNTER_RX_PACKETS,
	COUNTER_FATAL,	   /* a QP or the link failed, which ends most jobs */
	COUNTER_RECOVERED, /* a packet was lost or refused, and the transport tries again */
	COUNTER_CONGESTION,
	COUNTER_ROLES
};

struct remedy {
	const char *text;
	const char *on_infiniband; /* where that differs */
};

/* What it tells when a counter of errors or congestion rises. */
struct symptom {
	const char *meaning;
	struct remedy remedy;
	bool is_routine; /* it moves on healthy hosts too */
};

struct counter_kind {
	const char *name;
	enum counter_role role;
	const struct symptom *symptom; /* NULL for traffic */
	u64 ceiling;		       /* at which it stops; 0 if it does not */
	bool is_optional;	       /* on a port it starts at zero when it is switched on */
	/* For one that we work out: the first of these counters, less the others. */
	const char *const *terms;
};

enum standard_counters {
	STANDARD_MAYBE,
	STANDARD_ALWAYS,
	STANDARD_NEEDLESS, /* it has none, or they repeat its own */
};

/* What the PSNs in a QP's record are. */
enum psns {
	PSNS_UNKNOWN,	   /* they may stay as the program set them */
	PSNS_LIVE,	   /* they follow the traffic, and a retransmit takes them back */
	PSNS_NEXT,	   /* the same, and they are the next to send and to accept */
	PSNS_ACKNOWLEDGED, /* they move only for what has arrived */
};

/* Where it tells of a QP's path and queues. */
enum qp_details {
	DETAILS_NONE,
	DETAILS_SIM_FIELDS,
	DETAILS_MLX5_CONTEXT,
};

/* What a command that keeps looking allows itself, for each thing that it looks at. */
#define FIRMWARE_COMMANDS_PER_SECOND 100

/* Of an unknown driver no flag is set, which says nothing of what it can do. */
struct driver {
	const char *name; /* NULL if it is unknown */
	u32 id;		  /* RDMA_DRIVER_* */
	/* Those that may own its parent device, as in the uevent file; each ends in a space. */
	const char *parents;

	const struct counter_kind *counters[3]; /* any may be NULL; a row of zeros ends each */
	enum standard_counters standard;
	enum psns psns;
	enum qp_details qp_details;
	bool counts_flits;	    /* the standard data counters count eight bytes, not four */
	bool counts_per_device;	    /* and only in sysfs */
	bool has_representors;	    /* ports without GIDs, which repeat other ports' counters */
	bool has_qp_counters;	    /* counter sets to bind QPs to */
	bool has_driver_qps;	    /* QPs that are listed only on request */
	u8 own_driver_qps;	    /* of those, how many it always has for itself */
	bool has_unlisted_qps;	    /* made through DEVX, and never listed */
	bool has_sizeless_dmabuf;   /* its dma-buf MRs are listed with a length of 0 */
	bool asks_firmware;	    /* a QP's record or a counter costs a command to the device */
	bool has_cyclic_qp_numbers; /* it uses one again only after all others */
	bool reports_dscp_trust;    /* without entries for DSCP in DCB, it goes by VLAN priority */
	bool lacks_cm;		    /* programs connect without rdma_cm */
	bool is_software;
	bool waits_for_users; /* deleting a link blocks until all have closed it */
};

/* Never NULL. The first call for a device asks the host, and may replace the last error. */
const struct driver *driver_of(struct session *session, const struct device *device);

/* One of the driver's own counters, of a port or a counter set; NULL if it has no role. */
const struct counter_kind *driver_counter(const struct driver *driver, const char *name);
/* The total of those of @counters that have @role, or VALUE_UNKNOWN. */
u64 driver_counters_sum(const struct driver *driver, const struct value *counters,
			enum counter_role role);

/* driver_counters.c */
extern const struct counter_kind standard_counters[], bnxt_re_counters[], cxgb4_counters[],
	efa_counters[], erdma_counters[], hfi1_counters[], hns_counters[], ionic_counters[],
	irdma_counters[], mana_counters[], mlx4_counters[], mlx5_counters[], rxe_counters[],
	sim_counters[];

/* Does it count the answers of peers that had no receive posted? */
bool counter_kind_is_rnr_nak(const struct counter_kind *kind);
/* Or what was sent again for want of an answer? */
bool counter_kind_is_retransmit(const struct counter_kind *kind);
/* NULL if @table, which may be NULL, has no such row. */
const struct counter_kind *counter_kind_find(const struct counter_kind *table, const char *name);

#endif
