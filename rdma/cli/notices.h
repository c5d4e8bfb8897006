/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages from many hosts, to be printed once each with the hosts that had it. */
#ifndef RDMA_CLI_NOTICES_H
#define RDMA_CLI_NOTICES_H

#include "base/map.h"

/* Zeroed, it is empty. */
struct notices {
	struct notice **list;
	size_t count;
	struct map by_hash;
	bool is_incomplete; /* memory ran out */
};

/* @message begins with a word and a colon; the hosts will follow those. */
void notices_add(struct notices *notices, const char *message, const char *host);
/* Leaves @notices empty. */
void notices_flush(struct notices *notices, void (*print)(const char *line));

#endif
