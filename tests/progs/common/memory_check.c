// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory_check.h"
#include "uverbs_call.h"

struct endpoint visitor, owner;
static char **command;

int run_memory_checks(int argc, char **argv, const struct memory_check *checks)
{
	int end = 2;

	while (end < argc && strcmp(argv[end], "--") != 0)
		end++;
	if (end == 2)
		errx(2, "usage: %s DEVICE CHECK... [-- COMMAND...]", argv[0]);
	command = end + 1 < argc ? &argv[end + 1] : NULL;

	for (int i = 2; i < end; i++) {
		const struct memory_check *check = checks;

		while (check->name && strcmp(check->name, argv[i]) != 0)
			check++;
		if (!check->name)
			errx(2, "no check is called %s", argv[i]);
		endpoint_open(&visitor, argv[1], IBV_QPT_RC);
		endpoint_open(&owner, argv[1], IBV_QPT_RC);
		endpoint_connect_both(&visitor, &owner);
		check->run();
	}
	return 0;
}

void observe(void)
{
	int status;
	pid_t pid;

	if (!command)
		return;
	EXPECT(!fflush(stdout));
	EXPECT(!posix_spawnp(&pid, command[0], NULL, NULL, command, environ));
	EXPECT(waitpid(pid, &status, 0) == pid && !status);
}

uint8_t *map_pages(size_t count)
{
	return map_anonymous(count * PAGE);
}

struct ibv_mr *must_register(void *addr, size_t length, unsigned int access)
{
	struct ibv_mr *mr = ibv_reg_mr(owner.pd, addr, length, access);

	if (!mr)
		err(1, "cannot register %zu bytes", length);
	return mr;
}

void reconnect(void)
{
	endpoint_restart(&visitor);
	endpoint_restart(&owner);
	endpoint_connect_both(&visitor, &owner);
}

void request(const struct endpoint *end, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	wr->send_flags |= IBV_SEND_SIGNALED;
	endpoint_post(end, wr);
	endpoint_complete(end, status);
	if (status != IBV_WC_SUCCESS)
		reconnect();
}

void visit(enum ibv_wr_opcode opcode, const void *addr, uint32_t length, uint32_t rkey,
	   enum ibv_wc_status status)
{
	struct ibv_sge sge = endpoint_sge(&visitor, 0, length);
	struct ibv_send_wr wr = endpoint_request(opcode, &sge, &owner);

	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.remote_addr = (uintptr_t)addr;
		wr.wr.atomic.rkey = rkey;
		wr.wr.atomic.compare_add = 1;
	} else {
		wr.wr.rdma.remote_addr = (uintptr_t)addr;
		wr.wr.rdma.rkey = rkey;
	}
	request(&visitor, &wr, status);
}

bool write_lands(const void *addr, uint32_t length, uint32_t rkey, const void *lands)
{
	static uint32_t state;

	for (uint32_t i = 0; i < length; i++) {
		state = state * 1664525 + 1013904223;
		visitor.memory[i] = state >> 24;
	}
	visit(IBV_WR_RDMA_WRITE, addr, length, rkey, IBV_WC_SUCCESS);
	return !memcmp(lands, visitor.memory, length);
}

void write_is_refused(const void *addr, uint32_t length, uint32_t rkey)
{
	visit(IBV_WR_RDMA_WRITE, addr, length, rkey, IBV_WC_REM_ACCESS_ERR);
}

int reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
	       unsigned int access)
{
	struct ib_uverbs_rereg_mr_resp resp = {};
	struct ib_uverbs_rereg_mr body = {
		.response = (uintptr_t)&resp,
		.mr_handle = mr->handle,
		.flags = flags,
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = (uintptr_t)addr,
		.pd_handle = pd ? pd->handle : 0,
		.access_flags = access,
	};
	const int error = uverbs_write(mr->context->cmd_fd, IB_USER_VERBS_CMD_REREG_MR, &body,
				       sizeof(body), &resp, sizeof(resp));

	if (error)
		return error;
	mr->lkey = resp.lkey;
	mr->rkey = resp.rkey;
	return 0;
}

int advise(enum ibv_advise_mr_advice advice, const void *addr, uint32_t length, uint32_t lkey)
{
	struct ibv_sge sge = { (uintptr_t)addr, length, lkey };
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_ADVISE_MR_PD_HANDLE, .data = owner.pd->handle },
		{ UVERBS_ATTR_ADVISE_MR_ADVICE, sizeof(uint64_t), .data = advice },
		{ UVERBS_ATTR_ADVISE_MR_FLAGS, sizeof(uint64_t), .data = IBV_ADVISE_MR_FLAG_FLUSH },
		{ UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(sge), .data = (uintptr_t)&sge },
	};

	return uverbs_call(owner.context->cmd_fd, UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR, attrs,
			   ARRAY_SIZE(attrs));
}

uint64_t query_iova(const struct ibv_mr *mr)
{
	uint64_t length = 0, iova = 0;
	uint32_t lkey = 0, rkey = 0;
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_QUERY_MR_HANDLE, .data = mr->handle },
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_MR_RESP_LKEY, lkey),
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_MR_RESP_RKEY, rkey),
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, length),
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_MR_RESP_IOVA, iova),
	};

	EXPECT(!uverbs_call(owner.context->cmd_fd, UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, attrs,
			    ARRAY_SIZE(attrs)));
	EXPECT(lkey == mr->lkey && rkey == mr->rkey);
	return iova;
}
