/* SPDX-License-Identifier: GPL-2.0-only */
/* Network namespaces. */
#ifndef LIVE_NETNS_H
#define LIVE_NETNS_H

#include "base/writer.h"

/* A descriptor for a name under /var/run/netns, a path, or a process id. */
int netns_open(const char *name);
/* Name some namespaces other than ours, as a comma list; returns how many. */
size_t netns_describe_others(struct writer *writer);

/* Enter the namespace of process @pid, to be left with netns_return(@home). */
int netns_visit(u32 pid, int *home);
/* The same for a descriptor. */
int netns_enter(int fd, int *home);
int netns_return(int home);

#endif
