/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the checks may know. Gathering it changes nothing. */
#ifndef HEALTH_FACTS_H
#define HEALTH_FACTS_H

#include <errno.h>

#include "conn/conn.h"
#include "obj/device.h"
#include "port/gid.h"
#include "usage/usage.h"

/* Samples of who holds what: two, or all of them if those two look like a leak. */
#define MAX_SAMPLES 6

struct device_facts {
	const struct device *device;
	bool is_roce, is_iwarp;
	bool has_uverbs;      /* the kernel has a node for it */
	bool node_is_present; /* in /dev */
	bool node_is_unknown; /* and so neither of those says anything */
	struct uverbs_node node;
	struct device_limits used, limits; /* the limits are 0 if unknown */
};

struct port_facts {
	const struct device_facts *device;
	const struct port *now, *before; /* the latter may be NULL */
	u64 netdev_mtu;
	u64 gsi_state; /* VALUE_UNKNOWN without a GSI QP */
	bool is_auto_mode;
	bool has_gid_table; /* and it could be read */
	bool lacks_address; /* iWARP: none but link-local ones on its netdev and the VLANs there */
	u64 path_mtu, path_mtu_qp; /* the largest among its QPs, where the driver tells; else 0 */
};

struct gid_facts {
	const struct port_facts *port;
	const struct gid *gid;
	u64 netdev_mtu;
};

struct cgroup_facts {
	const char *path;
	const struct device *device;
	enum cgroup_resource resource;
	struct cgroup_limit limit;
};

struct facts {
	u32 pid;		/* whose view this is, or 0 for our own */
	struct memlock memlock; /* of that process */
	u64 interval_ns;	/* between samples */
	enum usage_reuse reuse;

	bool netns_is_shared;
	size_t visible_devices, hidden_devices;
	bool lacks_cm_node;

	struct device_facts *devices;
	size_t device_count;
	struct port_facts *ports;
	size_t port_count;
	struct gid_facts *gids;
	size_t gid_count;
	struct cgroup_facts *cgroups; /* each limit once */
	size_t cgroup_count;
	struct usage_report samples[MAX_SAMPLES]; /* oldest first */
	size_t sample_count;
	bool lacks_samples; /* a snapshot ended before a leak could be told from a start */
	char **unchecked;   /* why something is missing from all this; each reason once */
	size_t unchecked_count;

	/* What the above points into. */
	struct ports first_ports, last_ports;
	struct gids gid_tables;
	struct conns conns;	     /* only with a pid; of all processes, for their far ends */
	const struct device *device; /* the one that was asked about, or NULL */
};

/* Set @facts->pid, ->interval_ns and ->reuse first. Free @facts even after a failure. */
int facts_gather(struct session *session, const struct scope *scope, struct facts *facts);
void facts_free(struct facts *facts);

/* Parts of facts_gather() */
int facts_take_sample(struct session *session, const struct scope *scope, struct facts *facts);
bool facts_want_sample(const struct facts *facts);
/* All that needs no samples. */
int facts_gather_setup(struct session *session, const struct scope *scope, struct facts *facts);
int facts_gather_devices(struct session *session, const struct scope *scope, struct facts *facts);
int facts_gather_ports(struct session *session, const struct scope *scope, struct facts *facts);

/* A refusal leaves the rest to be checked, and its reason is kept. */
int facts_tolerate(struct facts *facts, int err);

/* So does a device that goes, unless it is the one asked about. */
int facts_tolerate_removal(struct facts *facts, const struct scope *scope, int err);

static inline const struct usage_report *last_sample(const struct facts *facts)
{
	return &facts->samples[facts->sample_count - 1];
}

/* leaks.c */
/* Do the samples so far look as if @row, from the last one, were leaking? */
bool has_growing_objects(const struct facts *facts, const struct usage *row);
bool has_lasting_errors(const struct facts *facts, const struct usage *row);

#endif
