/* SPDX-License-Identifier: GPL-2.0-only */
/* What answers each source of host/question.h on the running system. */
#ifndef LIB_LIVE_SOURCES_H
#define LIB_LIVE_SOURCES_H

#include "live/live.h"

typedef int source_fn(const struct question *question, answer_fn *take, void *context);
typedef int text_source_fn(const struct question *question, struct writer *text);

/* nldev.c */
source_fn get_reply, list_devices, list_frmr_pools, list_events;
/* Begin a request for objects of @table. */
void table_request(struct request *request, const struct object_table *table,
		   const struct device *device, u32 port);
/* Each message that answers @request, on a socket of its own so that @take may ask again. */
int relay_dump(int bus, struct request *request, answer_fn *take, void *context);

source_fn walk_table;							 /* walk.c */
source_fn borrow_and_query;						 /* borrow.c */
source_fn list_netdevs, list_addresses, list_routes, get_route, get_dcb; /* rtnetlink.c */
text_source_fn read_file, read_folder, read_status, read_link;		 /* files.c */
text_source_fn read_holders, find_named, find_thread;			 /* processes.c */
text_source_fn check_capability, read_user;				 /* processes.c */
source_fn read_process_memory;						 /* memory.c */
source_fn read_denied_nodes;						 /* access.c */
text_source_fn read_stranded;						 /* stranded.c */
text_source_fn read_limits;						 /* verbs.c */

void stop_reading_memory(void);
void forget_verbs_devices(void);

/* Above /sys/class and /dev: empty, or the root of the process that we have entered. */
extern char device_root[sizeof("/proc/4294967295/root")];

#endif
