/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that a command can ask of a host. An answer is bytes, or a negative errno.
 * Snapshots keep both, so the form of an answer never changes: add a source instead.
 */
#ifndef HOST_QUESTION_H
#define HOST_QUESTION_H

#include <errno.h>
#include <sys/types.h>

#include "base/parse.h"
#include "host/attrs.h"

/* The comments name the members of the question that count, and then the answer. */
enum source {
	/* The attributes of one reply of RDMA netlink */
	SOURCE_SYSTEM,
	SOURCE_DEVICE,		  /* device */
	SOURCE_UVERBS,		  /* device */
	SOURCE_SUMMARY,		  /* device, with_driver_qps */
	SOURCE_PORT,		  /* device, port */
	SOURCE_COUNTERS,	  /* device, port */
	SOURCE_OPTIONAL_COUNTERS, /* device, port */
	SOURCE_COUNTER_MODE,	  /* device, port */
	SOURCE_RAW,		  /* device, port, name of the table, id */

	/* Lists, which come an entry at a time */
	SOURCE_DEVICES,
	SOURCE_OBJECTS,	   /* device, name of the table, with_driver_qps; -EAGAIN if not exact */
	SOURCE_FRMR_POOLS, /* device */
	SOURCE_EVENTS,	   /* has no end; the first entry is empty, and says that we listen */
	SOURCE_QUERY,	   /* device, pid, its descriptor as id, name of a kind in queried.h */
	SOURCE_NETDEVS,	   /* name, or NULL for all: rtnetlink's messages, as in the rest */
	SOURCE_ADDRESSES,
	SOURCE_ROUTES, /* of all tables */
	SOURCE_RULES,
	SOURCE_ROUTE, /* the destination as name, a netdev's index as id */

	SOURCE_DCB, /* name of a netdev: the reply to DCB_CMD_IEEE_GET */

	/* Text */
	SOURCE_LIMITS,	  /* device: "PD CQ QP MR SRQ CQE QP_WR SGE SRQ_WR SRQ_SGE MR_SIZE" */
	SOURCE_RANK,	  /* pid: a number, or nothing */
	SOURCE_VIEW,	  /* pid: a name for its namespaces and root; only snapshots have it */
	SOURCE_VARIABLES, /* pid: lines of "NAME=VALUE", for the few that choose a device */
	SOURCE_MAPPINGS,  /* pid: a line with the folder of its libibverbs, if any; their count */
	SOURCE_DENIED,	  /* pid: lines of "NODE: ERRNO", for those that it may not open */
	SOURCE_STRANDED,  /* lines of "PATH/DEVICE", for each namespace that has no process */
	/* From here on a failure is routine, and leaves no message. */
	SOURCE_FILE,	   /* name */
	SOURCE_FOLDER,	   /* name: "NAME/" for each entry */
	SOURCE_STATUS,	   /* name: "MODE MAJOR:MINOR INODE", the first in octal */
	SOURCE_LINK,	   /* name: where that symbolic link points */
	SOURCE_NAMED,	   /* name: "PID/" for each process whose name is in "/A/B/" */
	SOURCE_HOLDERS,	   /* pid, or else a dev_t as id: lines of "PID FD MAJOR:MINOR FILE" */
	SOURCE_THREAD,	   /* pid: succeeds if it exists */
	SOURCE_CAPABILITY, /* a CAP_* as id: succeeds if we have it */
	SOURCE_USER,	   /* id: the name */
	SOURCES
};

#define FIRST_SILENT_SOURCE SOURCE_FILE

struct device {
	u32 index;
	u32 port_count;
	char name[DEVICE_NAME_SIZE];
	struct span attrs;	     /* all that the kernel said of it */
	const struct driver *driver; /* for driver_of() alone */
};

#define PORT_ANY 0

#define DEVICES_FOLDER "/sys/class/infiniband/"
/* Given the device's name */
#define DEVICE_FOLDER DEVICES_FOLDER "%s"

#define NODE_FOLDER "/dev/infiniband/"

/* A device's user verbs node. */
struct uverbs_node {
	dev_t number;
	char name[DEVICE_NAME_SIZE];
	u32 driver_id; /* RDMA_DRIVER_*; 0 if the kernel does not say */
	bool is_sim;   /* rdma_sim borrows rxe's driver id */
};

/* How the kernel keeps a kind of object. */
struct object_table {
	const char *name;
	const char *noun; /* for messages, if not the name */
	u16 command, raw_command;
	u16 statistic; /* STAT_RES, where the command needs it */
	u16 table_attr, id_attr;
	const char *since;   /* the release that brought @command, if kernels in use lack it */
	bool has_port;	     /* and the kernel wants it with an id */
	bool has_qp_list;    /* so a record can be of any size */
	bool has_serial_ids; /* a new object gets a higher id than all before it */
	bool has_state;	     /* which changes while the count stays the same */
};

#define ID_END BIT(32)

/* What the kernel files an object under; ID_END if its attributes do not say. */
u64 object_table_id(const struct object_table *table, struct span attrs);

struct question {
	enum source source;
	const struct device *device;
	u32 port, pid;
	u64 id;
	const char *name;
	bool with_driver_qps;
	bool is_timed;	  /* no earlier frame's answer will do, and its time becomes the host's */
	bool is_optional; /* the asker can do without, so a snapshot that lacks it has no gap */

	/* The rest only helps a live host to answer. */
	const struct object_table *table;
	struct uverbs_node node;
	bool has_cyclic_qp_numbers; /* the table is of QPs, and its driver is such */
	struct range ids;	    /* objects or handles outside these may be left out */
	u64 expected; /* how many objects the table had just before, or VALUE_UNKNOWN */
};

static inline bool source_is_list(enum source source)
{
	return source >= SOURCE_DEVICES && source <= SOURCE_ROUTE;
}

static inline bool question_is_for_counters(const struct question *question)
{
	return question->source == SOURCE_COUNTERS ||
	       (question->source == SOURCE_OBJECTS && question->table->statistic);
}

/* Files of devices are those under the root of the process that the host has entered. */
static inline bool is_device_file(const char *path)
{
	return starts_with(path, "/sys/class/") || starts_with(path, "/dev/");
}

#endif
