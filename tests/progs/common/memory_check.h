/* SPDX-License-Identifier: GPL-2.0-only */
/* What the checks of memory regions share. Any failure ends the program. */
#ifndef TESTS_MEMORY_CHECK_H
#define TESTS_MEMORY_CHECK_H

#include <stdbool.h>

#include "verbs_endpoint.h"

#define PAGE ((size_t)4096)

struct memory_check {
	const char *name;
	void (*run)(void);
};

/* Fresh for each check, and connected. The memory under test is the owner's. */
extern struct endpoint visitor, owner;

/* main() for "DEVICE CHECK... [-- COMMAND...]"; @checks ends with an empty row. */
int run_memory_checks(int argc, char **argv, const struct memory_check *checks);
/* Runs COMMAND, if there is one, and leaves this process's page tables as they are. */
void observe(void);

uint8_t *map_pages(size_t count);
struct ibv_mr *must_register(void *addr, size_t length, unsigned int access);

void reconnect(void);
/* Each expects @status, and after an error connects the endpoints again. */
void request(const struct endpoint *end, struct ibv_send_wr *wr, enum ibv_wc_status status);
void visit(enum ibv_wr_opcode opcode, const void *addr, uint32_t length, uint32_t rkey,
	   enum ibv_wc_status status);
/* Whether an RDMA write to @addr succeeds and puts new bytes at @lands. */
bool write_lands(const void *addr, uint32_t length, uint32_t rkey, const void *lands);
void write_is_refused(const void *addr, uint32_t length, uint32_t rkey);

/* Commands that the rxe provider does not offer. They return 0 or an errno. */
int reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
	       unsigned int access);
int advise(enum ibv_advise_mr_advice advice, const void *addr, uint32_t length, uint32_t lkey);
uint64_t query_iova(const struct ibv_mr *mr);

#endif
