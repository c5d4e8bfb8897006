/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the checks may know. Gathering it changes nothing. */
#ifndef HEALTH_FACTS_H
#define HEALTH_FACTS_H

#include <errno.h>

#include "conn/conn.h"
#include "health/process.h"
#include "obj/device.h"
#include "port/gid.h"
#include "port/topology.h"
#include "sys/dcb.h"
#include "sys/routing.h"
#include "usage/usage.h"

/* Samples of who holds what: two, or all of them if those two look like a leak. */
#define MAX_SAMPLES 6

/* Groups of facts. A check names those that it needs, and a failure those that it spoils. */
enum topic {
	TOPIC_DEVICES = BIT(0),
	TOPIC_PORTS = BIT(1),
	TOPIC_ADDRESSES = BIT(2),
	TOPIC_OBJECTS = BIT(3),
	TOPIC_TIME = BIT(4),
	TOPIC_LIMITS = BIT(5),
	TOPIC_PCI = BIT(6),
	TOPIC_PCI_CONFIG = BIT(7),
	TOPIC_FABRIC = BIT(8),
	TOPIC_ROUTES = BIT(9),
	TOPIC_PROCESS = BIT(10),
	TOPIC_ACCESS = BIT(11),
	TOPIC_PATHS = BIT(12),
	TOPIC_NAMESPACES = BIT(13),
	TOPIC_STORAGE = BIT(14),
	TOPIC_BASELINE = BIT(15),
	TOPIC_COUNTERS = BIT(16),
};

/* Why something is missing from the facts. */
struct unchecked {
	char *reason;
	unsigned int topics;
};

enum node_state {
	NODE_UNKNOWN,
	NODE_NONE,    /* the kernel has none */
	NODE_MISSING, /* from /dev, or it stands for another device there */
	NODE_PRESENT,
};

struct device_facts {
	const struct device *device;
	const struct driver *driver;
	const struct port_facts *ports;
	size_t port_count;
	bool is_roce, is_iwarp, is_infiniband;
	bool is_virtual; /* a VF or an SF, or that could not be read */
	enum node_state node_state;
	struct uverbs_node node;
	mode_t node_mode;
	struct device_limits used, limits; /* the limits are 0 if unknown */

	char model[128]; /* the same for boards of one kind; empty if nothing tells */
	struct seat seat;
	bool is_behind_iommu;
	struct ranges local_cpus; /* none if unknown */

	bool is_judged; /* it concerns whoever was asked about */
	bool is_used;	/* by the processes that were asked about */
};

/* What each port's P_Key table allows. */
struct pkeys {
	bool is_known;
	bool is_first_full, has_full; /* only full members reach every other member */
	size_t count;
	char text[64]; /* the first of them */
};

/* Whose are the errors that a port's transport counts? */
enum blame {
	BLAME_OURS,
	BLAME_UNSURE,
	BLAME_OTHERS,
};

struct port_facts {
	const struct device_facts *device;
	const struct port *now, *before;   /* the latter may be NULL */
	const struct port_facts *since;	   /* in those facts, or NULL */
	const struct port_facts *baseline; /* in the baseline, or else in the earlier snapshot */
	const struct netdev *netdev;	   /* without an index if it has none here */
	const struct gid *gids;
	size_t gid_count;
	bool has_gid_table;	/* and it could be read */
	bool has_no_gid_slot;	/* RoCE is switched off */
	bool has_address;	/* on its netdev or one above that, other than a link-local one */
	bool serves_namespaces; /* it has such an address in another one */
	bool is_auto_mode;
	bool has_smi_qp; /* so a subnet manager would run on this very port */

	u64 gsi_state;		   /* VALUE_UNKNOWN without a GSI QP */
	u64 path_mtu, path_mtu_qp; /* the largest among its QPs, where the driver tells; else 0 */
	u64 own_qps, other_qps;	   /* of the processes that were asked about, and of other users */
	bool has_connected_qps;	   /* or failed ones */
	enum blame blame;
	bool is_named; /* in their variables */

	struct pkeys pkeys;
	struct dcb dcb;
	u64 default_tos, forced_tos; /* rdma_cm's, and OFED's for all; or VALUE_UNKNOWN */
};

/* One that is not link-local. */
struct address_facts {
	const struct netdev_address *address;
	const struct netdev *netdev;
	const struct port_facts *port; /* or NULL */
	bool shares_subnet;	       /* with another port or netdev; only then is the rest read */
	u64 arp_ignore, arp_filter, rp_filter;
};

struct cgroup_facts {
	const char *path;
	const struct device *device;
	enum cgroup_resource resource;
	struct cgroup_limit limit;
};

/* An NVMe controller over RDMA. */
struct controller_facts {
	char name[32], state[32], address[128];
};

enum platform {
	PLATFORM_UNKNOWN,
	PLATFORM_X86,
	PLATFORM_VIRTUAL,
	PLATFORM_OTHER,
};

enum gpu_memory {
	GPU_MEMORY_UNKNOWN, /* also without a GPU that NVIDIA's driver runs */
	GPU_MEMORY_OFFERED,
	GPU_MEMORY_NOT_OFFERED,
};

struct facts {
	/* What was asked. Without processes, it is the whole host. */
	struct process_facts *processes; /* the view is that of the first */
	size_t process_count;
	bool is_other_netns, has_other_files; /* than ours */
	const char *job;
	const char *absent_device;
	const struct facts *baseline, *since; /* from facts_gather_setup(), or NULL */
	u64 interval_ns;		      /* between samples; 0 for one look */
	enum usage_reuse reuse;

	const struct device *device; /* the one that was asked about, or NULL */
	bool netns_is_shared;
	size_t visible_devices, hidden_devices;
	bool has_own_nodes; /* /dev/infiniband was made for a container */
	enum node_state cm_node_state;
	dev_t cm_node;

	struct device_facts *devices;
	size_t device_count;
	struct port_facts *ports;
	size_t port_count;
	struct address_facts *addresses;
	size_t address_count;
	struct cgroup_facts *cgroups; /* each limit once */
	size_t cgroup_count;
	struct usage_report samples[MAX_SAMPLES]; /* oldest first */
	size_t sample_count;
	bool lacks_samples; /* too few to tell a leak from a start */

	struct pci_tree pci;
	enum platform platform;
	enum gpu_memory gpu_memory;
	struct routing routing;
	bool has_routing;
	u64 uptime_seconds; /* or VALUE_UNKNOWN */

	/* Only for the whole host */
	struct process_facts *daemons; /* that start jobs; with their names and memlock alone */
	size_t daemon_count;
	struct controller_facts *controllers;
	size_t controller_count;
	char *stranded; /* the answer to SOURCE_STRANDED, or NULL */

	struct unchecked *unchecked; /* each reason once */
	size_t unchecked_count;
	unsigned int topic; /* that is being read */

	/* What the above points into. */
	struct ports first_ports, last_ports;
	struct gids gid_tables;
	struct conns conns; /* only with processes; of all, for their far ends */
	struct map by_pid;  /* the place of each in @processes */
};

/* Zero @facts, and say what is asked. Free it even after a failure. */
int facts_add_process(struct facts *facts, u32 pid);
/* Those that use RDMA, and ranks that do not; or if none does, all. */
int facts_add_job(struct session *session, struct facts *facts, const char *job);
int facts_gather(struct session *session, const struct scope *scope, struct facts *facts);
void facts_free(struct facts *facts);

/* Parts of that, for snapshots. The last is all that needs neither samples nor processes. */
int facts_take_sample(struct session *session, const struct scope *scope, struct facts *facts);
bool facts_want_sample(const struct facts *facts);
int facts_gather_setup(struct session *session, const struct scope *scope, struct facts *facts);

/* Each gives NULL if there is none. The last two take NULL for @facts. */
const struct process_facts *facts_process(const struct facts *facts, u64 pid);
const struct device_facts *facts_device(const struct facts *facts, const char *name);
const struct port_facts *facts_port(const struct facts *facts, const char *device, u64 number);

/* Could all facts of @topics be read? Only then does an absence among them mean anything. */
bool facts_know(const struct facts *facts, unsigned int topics);

static inline bool facts_cover(const struct facts *facts, u64 pid)
{
	return !facts->process_count || facts_process(facts, pid);
}

static inline const struct usage_report *last_sample(const struct facts *facts)
{
	return &facts->samples[facts->sample_count - 1];
}

static inline bool port_is_active(const struct port_facts *port)
{
	return port->now->state >= PORT_STATE_ACTIVE;
}

bool choice_allows_any(const struct choice *choice, const struct facts *facts);
bool is_batch_daemon(const char *name);
bool device_is_active(const struct device_facts *device);
bool devices_are_alike(const struct device_facts *a, const struct device_facts *b);
bool addresses_share_subnet(const struct address_facts *a, const struct address_facts *b);
/* Has it not opened @device, although it could be expected to? */
bool process_should_open(const struct process_facts *process, const struct device_facts *device);
/* Is @netdev the port's own, or one above that? */
bool port_carries(const struct port_facts *port, const struct netdev *netdev);
/* Its GID of that index, or NULL. */
const struct gid *port_gid(const struct port_facts *port, u64 index);
/* The port of a connection that a process in question holds, if that is judged; or NULL. */
const struct port_facts *facts_port_of_conn(const struct facts *facts, const struct conn *conn);
bool conn_is_ours_on(const struct facts *facts, const struct conn *conn,
		     const struct port_facts *port);
/* Call @visit for each bridge that traffic between @card and a GPU on its switch passes. */
void for_each_bridge_to_gpu(const struct pci_tree *tree, const struct pci_node *card,
			    void (*visit)(struct pci_node *bridge, void *context), void *context);

/* Do the samples so far look as if @row, from the last one, were leaking? */
bool has_growing_objects(const struct facts *facts, const struct usage *row);
bool has_lasting_errors(const struct facts *facts, const struct usage *row);

#endif
