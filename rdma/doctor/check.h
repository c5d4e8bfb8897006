/* SPDX-License-Identifier: GPL-2.0-only */
/* A check is a pure function from facts to findings. */
#ifndef RDMA_DOCTOR_CHECK_H
#define RDMA_DOCTOR_CHECK_H

#include "health/facts.h"

enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR
};

struct finding {
	const char *check;
	enum severity severity;
	char subject[128];
	char message[512]; /* the evidence */
	char remedy[512];
};

struct findings {
	struct finding *list;
	size_t count;
	const char *check;  /* the one that is running */
	char subject[128];  /* what it is looking at */
	bool is_incomplete; /* memory ran out */
};

/* Add a finding about the current subject, and then say what mends it. */
__printf(3, 4) void found(struct findings *findings, enum severity severity, const char *format,
			  ...);
__printf(2, 3) void remedy(struct findings *findings, const char *format, ...);
/* For a check that has subjects of its own. */
__printf(2, 3) void about(struct findings *findings, const char *format, ...);

typedef void host_check(const struct facts *facts, struct findings *findings);
typedef void device_check(const struct device_facts *device, struct findings *findings);
typedef void port_check(const struct facts *facts, const struct port_facts *port,
			struct findings *findings);
typedef void owner_check(const struct facts *facts, const struct usage *row,
			 struct findings *findings);

host_check check_no_devices, check_hidden_devices, check_cm_node, check_unchecked;
device_check check_device_node, check_device_limits;
port_check check_link, check_gsi_qp, check_mtu, check_routable_gid, check_address,
	check_gid_addresses, check_error_counters, check_auto_mode;
host_check check_memlock, check_cgroup_limits, check_stalled_qps, check_failed_qps;
owner_check check_qps_in_error, check_growth, check_orphans;

/* Run every check. The caller frees the list. */
int diagnose(const struct facts *facts, struct findings *findings);

#endif
