/* SPDX-License-Identifier: GPL-2.0-only */
/* Each check returns whether there was anything for it to judge. */
#ifndef LIB_CHECK_CHECKS_H
#define LIB_CHECK_CHECKS_H

#include "lib/check/finding.h"

#define PASS_IT_IN "pass it into the container, as with --device or a device plug-in"
#define SECONDS_PER_DAY (24ULL * 60 * 60)
/* PCIe's default. Below it, reads cannot fill a fast link. */
#define LEAST_READ_REQUEST 512

typedef bool host_check(const struct facts *facts, struct diagnosis *out);
typedef bool device_check(const struct device_facts *device, struct diagnosis *out);
typedef bool port_check(const struct port_facts *port, struct diagnosis *out);
typedef bool process_check(const struct process_facts *process, struct diagnosis *out);
typedef bool owner_check(const struct usage *row, struct diagnosis *out);

/* access.c */
host_check check_no_devices, check_hidden_devices, check_stranded_devices, check_cm_node;
device_check check_device_node;
/* opening.c */
process_check check_cannot_open, check_provider;
/* links.c */
host_check check_any_port, check_controllers;
port_check check_link, check_subnet_manager, check_pkeys, check_gsi_qp, check_flaps;
/* addresses.c */
port_check check_mtu, check_routable_gid, check_address, check_gid_addresses;
/* subnets.c */
host_check check_same_subnet;
/* congestion.c */
port_check check_pfc, check_ecn;
/* compare.c */
host_check check_rails, check_baseline;
/* pcie.c */
host_check check_gpu_memory;
device_check check_pcie_links, check_pcie_errors, check_read_request, check_acs, check_iommu;
/* limits.c */
host_check check_memlock, check_cgroup_limits;
device_check check_device_limits;
process_check check_process_limits;
/* placement.c */
process_check check_variables, check_numa, check_idle_contexts;
/* conns.c */
host_check check_stalled_qps, check_failed_qps, check_paths;
/* leaks.c */
owner_check check_qps_in_error, check_growth, check_orphans;
/* counters.c */
port_check check_error_counters, check_past_errors, check_auto_mode;

/* Is a device judged whose programs may connect through rdma_cm? */
bool needs_cm(const struct facts *facts);
/* Why @port ought to be up, in words; NULL if it is a spare one. */
const char *why_port_is_needed(const struct port_facts *port);
/* The largest that fits a netdev's MTU; 0 if none does. */
u64 roce_mtu(u64 netdev_mtu);
/* A RoCE v2 one that is not link-local, IPv4 if there is any; or NULL. */
const struct gid *routable_gid(const struct port_facts *port);
/* The most that the link above @node can do, as far as its two ends tell. */
struct pci_link best_link(const struct pci_node *node);
void fix_mtu(struct diagnosis *out, const struct netdev *netdev, u64 mtu);
void fix_read_request(struct diagnosis *out, const struct pci_node *card, u64 bytes);

#endif
