// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_memory DEVICE CHECK... [-- COMMAND...]
 *
 * Checks memory windows and pinned regions. Silent if all is well.
 */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "common/memory_check.h"

#define BINDABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)
#define IOVA 0x123400000010ULL

static struct ibv_mw *alloc_window(enum ibv_mw_type type)
{
	struct ibv_mw *mw = ibv_alloc_mw(owner.pd, type);

	EXPECT(mw);
	return mw;
}

static struct ibv_mw_bind_info part_of(struct ibv_mr *mr, size_t offset, size_t length)
{
	return (struct ibv_mw_bind_info){ mr, (uintptr_t)mr->addr + offset, length,
					  IBV_ACCESS_REMOTE_WRITE };
}

static void bind_type_1(struct ibv_mw *mw, struct ibv_mw_bind_info info)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED, .bind_info = info };

	EXPECT(!ibv_bind_mw(owner.qp, mw, &bind));
	EXPECT(endpoint_complete(&owner, IBV_WC_SUCCESS).opcode == IBV_WC_BIND_MW);
}

static void post_bind(struct ibv_mw *mw, struct ibv_mw_bind_info info, enum ibv_wc_status status)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), info },
	};

	request(&owner, &wr, status);
	if (status == IBV_WC_SUCCESS)
		mw->rkey = wr.bind_mw.rkey;
}

static void invalidate(uint32_t rkey, enum ibv_wc_status status)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = rkey };

	request(&owner, &wr, status);
}

static void check_type_1(void)
{
	struct ibv_mr *mr = must_register(owner.memory, 4 * PAGE, BINDABLE);
	struct ibv_mw *mw = alloc_window(IBV_MW_TYPE_1);
	uint8_t *first = owner.memory + 100, *second = owner.memory + 3 * PAGE;
	uint32_t stale;

	write_is_refused(first, 8, mw->rkey);
	bind_type_1(mw, part_of(mr, 100, PAGE));
	EXPECT(write_lands(first, PAGE, mw->rkey, first));
	write_is_refused(first - 1, 8, mw->rkey);
	write_is_refused(first + 1, PAGE, mw->rkey);
	write_is_refused(first, 8, mr->rkey);
	visit(IBV_WR_RDMA_READ, first, 8, mw->rkey, IBV_WC_REM_ACCESS_ERR);
	invalidate(mw->rkey, IBV_WC_MW_BIND_ERR);

	stale = mw->rkey;
	bind_type_1(mw, part_of(mr, 3 * PAGE, 8));
	EXPECT(write_lands(second, 8, mw->rkey, second));
	write_is_refused(second, 8, stale);
	write_is_refused(first, 8, mw->rkey);

	bind_type_1(mw, part_of(mr, 0, 0));
	write_is_refused(second, 8, mw->rkey);
	EXPECT(!ibv_dereg_mr(mr));
}

static void check_type_2(void)
{
	struct ibv_mr *mr = must_register(owner.memory, 4 * PAGE, BINDABLE);
	struct ibv_mw *mw = alloc_window(IBV_MW_TYPE_2);
	struct ibv_mw_bind_info info = part_of(mr, 0, PAGE);
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND_WITH_INV };

	post_bind(mw, info, IBV_WC_SUCCESS);
	post_bind(mw, info, IBV_WC_MW_BIND_ERR);
	EXPECT(write_lands(owner.memory, PAGE, mw->rkey, owner.memory));
	invalidate(mw->rkey ^ 1, IBV_WC_MW_BIND_ERR);
	invalidate(mw->rkey, IBV_WC_SUCCESS);
	write_is_refused(owner.memory, 8, mw->rkey);

	info = part_of(mr, PAGE + 5, PAGE);
	info.mw_access_flags |= IBV_ACCESS_ZERO_BASED;
	post_bind(mw, info, IBV_WC_SUCCESS);
	EXPECT(write_lands(NULL, PAGE, mw->rkey, owner.memory + PAGE + 5));
	write_is_refused(NULL, PAGE + 1, mw->rkey);

	send.invalidate_rkey = mw->rkey;
	endpoint_post_recv(&owner, NULL, 0);
	request(&visitor, &send, IBV_WC_SUCCESS);
	EXPECT(endpoint_complete(&owner, IBV_WC_SUCCESS).invalidated_rkey == mw->rkey);
	write_is_refused(NULL, 8, mw->rkey);
	EXPECT(!ibv_dereg_mr(mr));
}

static void replace_owners_qp(void)
{
	EXPECT(!ibv_destroy_qp(owner.qp));
	endpoint_create_qp(&owner, IBV_QPT_RC, NULL);
	reconnect();
}

static void check_other_qp(void)
{
	struct ibv_mr *mr = must_register(owner.memory, PAGE, BINDABLE);
	struct ibv_mw *one = alloc_window(IBV_MW_TYPE_1), *two = alloc_window(IBV_MW_TYPE_2);

	bind_type_1(one, part_of(mr, 0, PAGE));
	post_bind(two, part_of(mr, 0, PAGE), IBV_WC_SUCCESS);
	replace_owners_qp();
	EXPECT(write_lands(owner.memory, 8, one->rkey, owner.memory));
	write_is_refused(owner.memory, 8, two->rkey);
}

static void check_bad_binds(void)
{
	struct ibv_mr *mr = must_register(owner.memory, PAGE, BINDABLE);
	struct ibv_mr *read_only = must_register(owner.memory, PAGE, IBV_ACCESS_MW_BIND);
	struct ibv_mr *foreign = ibv_reg_mr(visitor.pd, owner.memory, PAGE, BINDABLE);
	struct ibv_mw *mw = alloc_window(IBV_MW_TYPE_1);
	struct ibv_sge sge = endpoint_sge(&owner, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &visitor);

	EXPECT(foreign);
	bind_type_1(mw, part_of(mr, 0, 8));
	post_bind(mw, part_of(mr, 1, PAGE), IBV_WC_MW_BIND_ERR);
	post_bind(mw, part_of(mr, 8, SIZE_MAX), IBV_WC_MW_BIND_ERR);
	post_bind(mw, part_of(owner.mr, 0, 8), IBV_WC_MW_BIND_ERR);
	post_bind(mw, part_of(read_only, 0, 8), IBV_WC_MW_BIND_ERR);
	post_bind(mw, part_of(foreign, 0, 8), IBV_WC_MW_BIND_ERR);
	post_bind(alloc_window(IBV_MW_TYPE_2), part_of(mr, 0, 0), IBV_WC_MW_BIND_ERR);
	EXPECT(write_lands(owner.memory, 8, mw->rkey, owner.memory));

	sge.lkey = mw->rkey;
	request(&owner, &wr, IBV_WC_LOC_PROT_ERR);
}

static void check_bound_region(void)
{
	struct ibv_mw *early = alloc_window(IBV_MW_TYPE_1);
	struct ibv_mr *mr = must_register(owner.memory, PAGE, BINDABLE);
	struct ibv_mw *mw = alloc_window(IBV_MW_TYPE_2);
	uint32_t rkey;

	post_bind(mw, part_of(mr, 0, PAGE), IBV_WC_SUCCESS);
	rkey = mw->rkey;
	EXPECT(reregister(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, owner.memory, 8, 0) == EBUSY);
	EXPECT(ibv_dereg_mr(mr) == EBUSY);
	EXPECT(write_lands(owner.memory, PAGE, rkey, owner.memory));
	EXPECT(!ibv_dealloc_mw(mw));
	write_is_refused(owner.memory, 8, rkey);
	EXPECT(!ibv_dereg_mr(mr));

	/* Left for the exit, which comes to the region before its window. */
	bind_type_1(early, part_of(must_register(owner.memory, PAGE, BINDABLE), 0, PAGE));
}

static void check_reregister(void)
{
	uint8_t *first = map_pages(1), *second = map_pages(2);
	struct ibv_mr *mr = must_register(first, PAGE, IBV_ACCESS_REMOTE_READ);
	struct ibv_pd *other = ibv_alloc_pd(owner.context);

	EXPECT(!reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ENDPOINT_ACCESS));
	EXPECT(write_lands(first, PAGE, mr->rkey, first));

	EXPECT(reregister(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, NULL, PAGE, 0) == EFAULT);
	EXPECT(write_lands(first, PAGE, mr->rkey, first));
	EXPECT(!reregister(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, second, 2 * PAGE, 0));
	EXPECT(write_lands(second, 2 * PAGE, mr->rkey, second));
	EXPECT(query_iova(mr) == (uintptr_t)second);
	write_is_refused(first, 8, mr->rkey);

	EXPECT(other && !reregister(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	write_is_refused(second, 8, mr->rkey);
	EXPECT(!reregister(mr, IBV_REREG_MR_CHANGE_PD, owner.pd, NULL, 0, 0));
	EXPECT(write_lands(second, 8, mr->rkey, second) && !ibv_dealloc_pd(other));

	EXPECT(!reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
	write_is_refused(second, 8, mr->rkey);
	visit(IBV_WR_RDMA_READ, second, 8, mr->rkey, IBV_WC_SUCCESS);
}

static void check_iova(void)
{
	struct ibv_mr *mr = ibv_reg_mr_iova2(owner.pd, owner.memory + IOVA % PAGE, 5000, IOVA,
					     ENDPOINT_ACCESS | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info info = { mr, IOVA, 8, IBV_ACCESS_REMOTE_READ };

	EXPECT(mr && query_iova(mr) == IOVA);
	EXPECT(write_lands((void *)IOVA, 5000, mr->rkey, mr->addr));
	bind_type_1(alloc_window(IBV_MW_TYPE_1), info);
	observe();
}

/* Must be the first check, in a process without CAP_IPC_LOCK. */
static void check_memlock(void)
{
	rlim_t bytes = 2 * (rlim_t)ENDPOINT_BYTES + 4 * PAGE;
	uint8_t *pages = map_pages(5);
	struct ibv_mr *mr;

	EXPECT(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	EXPECT(!ibv_reg_mr(owner.pd, pages, 5 * PAGE, ENDPOINT_ACCESS) && errno == ENOMEM);
	mr = must_register(pages, 4 * PAGE, ENDPOINT_ACCESS);
	EXPECT(!ibv_reg_mr(owner.pd, pages, 1, ENDPOINT_ACCESS) && errno == ENOMEM);
	EXPECT(reregister(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages, 5 * PAGE, 0) == ENOMEM);
	EXPECT(write_lands(pages, 4 * PAGE, mr->rkey, pages));
	EXPECT(!ibv_dereg_mr(mr));
	must_register(pages, 4 * PAGE, ENDPOINT_ACCESS);
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "type-1", check_type_1 },
		{ "type-2", check_type_2 },
		{ "other-qp", check_other_qp },
		{ "bad-binds", check_bad_binds },
		{ "bound-region", check_bound_region },
		{ "reregister", check_reregister },
		{ "iova", check_iova },
		{ "memlock", check_memlock },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
