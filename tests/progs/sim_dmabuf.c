// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_dmabuf DEVICE CHECK... [-- COMMAND...]
 *
 * Checks regions in a buffer of /dev/udmabuf. The rxe provider has no verb for them,
 * so this issues the ioctl itself. Silent if all is well.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/memory_check.h"
#include "common/uverbs_call.h"

#define BUFFER_BYTES (16 * PAGE)
#define OFFSET (2 * PAGE + 8)
#define LENGTH (5 * PAGE)
#define IOVA ((uint8_t *)0x770000000008)

/* Returns its FD, and in @pages the same memory as the process sees it. */
static int make_buffer(uint8_t **pages)
{
	struct udmabuf_create create = { memfd_create("buffer", MFD_ALLOW_SEALING),
					 .size = BUFFER_BYTES };
	const int memory = (int)create.memfd, maker = open("/dev/udmabuf", O_RDWR);
	int buffer;

	EXPECT(maker >= 0 && !ftruncate(memory, BUFFER_BYTES));
	EXPECT(!fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	buffer = ioctl(maker, UDMABUF_CREATE, &create);
	*pages = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	EXPECT(buffer >= 0 && *pages != MAP_FAILED);
	return buffer;
}

/* Returns 0 or an errno. */
static int register_buffer(struct ibv_mr *mr, int fd, uint64_t offset, uint64_t length,
			   unsigned int access)
{
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_REG_DMABUF_MR_HANDLE },
		{ UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, .data = owner.pd->handle },
		{ UVERBS_ATTR_REG_DMABUF_MR_OFFSET, sizeof(uint64_t), .data = offset },
		{ UVERBS_ATTR_REG_DMABUF_MR_LENGTH, sizeof(uint64_t), .data = length },
		{ UVERBS_ATTR_REG_DMABUF_MR_IOVA, sizeof(uint64_t), .data = (uintptr_t)IOVA },
		{ UVERBS_ATTR_REG_DMABUF_MR_FD, sizeof(uint32_t), .data = (uint32_t)fd },
		{ UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, sizeof(uint32_t), .data = access },
		OUTPUT_ATTR(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, mr->lkey),
		OUTPUT_ATTR(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, mr->rkey),
	};
	const int error = uverbs_call(owner.context->cmd_fd, UVERBS_OBJECT_MR,
				      UVERBS_METHOD_REG_DMABUF_MR, attrs, ARRAY_SIZE(attrs));

	mr->context = owner.context;
	mr->handle = attrs[0].data;
	return error;
}

static void deregister(const struct ibv_mr *mr)
{
	const struct ib_uverbs_dereg_mr request = { mr->handle };

	EXPECT(!uverbs_write(mr->context->cmd_fd, IB_USER_VERBS_CMD_DEREG_MR, &request,
			     sizeof(request), NULL, 0));
}

/* The region holds the buffer, so it needs no FD. */
static void check_transfers(void)
{
	struct ibv_mr mr = {};
	uint8_t *pages;
	const int buffer = make_buffer(&pages);
	uint64_t *word = (uint64_t *)(pages + OFFSET);

	EXPECT(!register_buffer(&mr, buffer, OFFSET, LENGTH, ENDPOINT_ACCESS) && !close(buffer));
	EXPECT(write_lands(IOVA, LENGTH, mr.rkey, pages + OFFSET));
	EXPECT(!pages[OFFSET - 1] && !pages[OFFSET + LENGTH]);
	observe();

	memset(pages, 'r', BUFFER_BYTES);
	visit(IBV_WR_RDMA_READ, IOVA, LENGTH, mr.rkey, IBV_WC_SUCCESS);
	EXPECT(!memcmp(visitor.memory, pages, LENGTH));
	*word = 41;
	visit(IBV_WR_ATOMIC_FETCH_AND_ADD, IOVA, sizeof(*word), mr.rkey, IBV_WC_SUCCESS);
	EXPECT(*word == 42);

	write_is_refused(IOVA + 1, LENGTH, mr.rkey);
	EXPECT(reregister(&mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0) == EOPNOTSUPP);
	deregister(&mr);
	write_is_refused(IOVA, 1, mr.rkey);
}

static void check_bounds(void)
{
	struct ibv_mr mr = {};
	uint8_t *pages;
	const int buffer = make_buffer(&pages);

	EXPECT(register_buffer(&mr, buffer, OFFSET, BUFFER_BYTES - OFFSET + 1, 0) == EINVAL);
	EXPECT(register_buffer(&mr, buffer, OFFSET, 0, 0) == EINVAL);
	EXPECT(register_buffer(&mr, buffer, 8 - PAGE, 2 * PAGE, 0) == EINVAL);
	EXPECT(!register_buffer(&mr, buffer, OFFSET, BUFFER_BYTES - OFFSET,
				IBV_ACCESS_REMOTE_READ));
	pages[BUFFER_BYTES - 1] = 'e';
	visit(IBV_WR_RDMA_READ, IOVA + BUFFER_BYTES - OFFSET - 1, 1, mr.rkey, IBV_WC_SUCCESS);
	EXPECT(visitor.memory[0] == 'e');
	write_is_refused(IOVA, 1, mr.rkey);
}

static void check_other_files(void)
{
	struct ibv_mr mr = {};

	EXPECT(register_buffer(&mr, owner.context->cmd_fd, OFFSET, LENGTH, 0) == EINVAL);
	EXPECT(register_buffer(&mr, -1, OFFSET, LENGTH, 0) == EBADF);
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "transfers", check_transfers },
		{ "bounds", check_bounds },
		{ "other-files", check_other_files },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
