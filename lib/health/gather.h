/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps in which the facts are gathered. facts.c has their order. */
#ifndef LIB_HEALTH_GATHER_H
#define LIB_HEALTH_GATHER_H

#include "health/facts.h"

typedef int gather_fn(struct session *session, const struct scope *scope, struct facts *facts);

gather_fn gather_devices;						 /* devices.c */
gather_fn gather_ports, gather_addresses, gather_qps;			 /* ports.c */
gather_fn gather_fabric, gather_routes;					 /* fabric.c */
gather_fn gather_pci, gather_pci_config;				 /* pcie.c */
gather_fn gather_daemons, gather_controllers, gather_stranded;		 /* services.c */
gather_fn gather_samples, gather_cgroups;				 /* samples.c */
gather_fn gather_processes, gather_holdings, gather_conns, gather_paths; /* concern.c */
gather_fn choose_judged, gather_access;					 /* concern.c */

/* The process that was asked about; 0 for a job or the host. */
static inline u32 facts_only_pid(const struct facts *facts)
{
	return facts->process_count && !facts->job ? facts->processes->pid : 0;
}

/* What is missing counts under the ports or their counters, whatever is being read. */
int facts_read_ports(struct session *session, const struct scope *scope, struct facts *facts,
		     struct ports *ports);
/* Read the routes, unless that has been done. */
int facts_need_routing(struct session *session, struct facts *facts);

/* Keep a reason why something is missing. */
__printf(2, 3) int facts_note(struct facts *facts, const char *format, ...);
/* A refusal leaves the rest to be checked, and its reason is kept. */
int facts_tolerate(struct facts *facts, int err);
/* So does a device that goes, unless it is the one asked about. */
int facts_tolerate_removal(struct facts *facts, const struct scope *scope, int err);

#endif
