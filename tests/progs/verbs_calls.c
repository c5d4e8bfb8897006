// SPDX-License-Identifier: GPL-2.0-only
/*
 * verbs_calls DEVICE SCENE [COUNT [BYTES]]: call verbs in known numbers and ways,
 * on sim or rxe. Prints a line of JSON with its pid and what it knows.
 */
#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/uverbs_call.h"
#include "common/verbs_endpoint.h"

#define EXTENDED IB_USER_VERBS_CMD_FLAG_EXTENDED
#define VENDOR_ID 0x1000
#define EMPTY_GID_INDEX 7

static struct endpoint a, b;
static struct ibv_device_attr limits;
static const char *device;
static size_t bytes;
static void *region;
static int count;
static bool has_extended_cq;

/* These return 0 or an errno. */
static int by_write(uint32_t command, const void *request, size_t size, void *reply,
		    size_t reply_size)
{
	return uverbs_write(a.context->cmd_fd, command, request, size, reply, reply_size);
}

/* Unlike libibverbs, this puts the command's number last. */
static int wrapped(uint32_t command, const void *request, size_t size, void *reply,
		   size_t reply_size)
{
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_CORE_IN, size, .data = (uintptr_t)request },
		{ UVERBS_ATTR_CORE_OUT, reply_size, .data = (uintptr_t)reply },
		{ UVERBS_ATTR_WRITE_CMD, sizeof(uint64_t), .data = command },
	};

	if (size <= sizeof(attrs->data))
		memcpy(&attrs->data, request, size);
	return uverbs_call(a.context->cmd_fd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE,
			   attrs, ARRAY_SIZE(attrs));
}

static uint32_t alloc_pd(typeof(by_write) *call)
{
	struct ib_uverbs_alloc_pd_resp reply;
	const struct ib_uverbs_alloc_pd request = { (uintptr_t)&reply };

	EXPECT(!call(IB_USER_VERBS_CMD_ALLOC_PD, &request, sizeof(request), &reply, sizeof(reply)));
	return reply.pd_handle;
}

/* COUNT rounds of three PDs, each freed in another way, and a query in either form. */
static void ways(void)
{
	for (int i = 0; i < count; i++) {
		const uint32_t pds[] = { alloc_pd(by_write), alloc_pd(by_write),
					 alloc_pd(wrapped) };
		struct ib_uverbs_attr handle = { UVERBS_ATTR_DESTROY_PD_HANDLE, .data = pds[2] };
		struct ib_uverbs_ex_query_device_resp reply;
		const uint64_t plain = (uintptr_t)&reply, extended = 0;

		EXPECT(!by_write(IB_USER_VERBS_CMD_DEALLOC_PD, &pds[0], sizeof(*pds), NULL, 0));
		EXPECT(!wrapped(IB_USER_VERBS_CMD_DEALLOC_PD, &pds[1], sizeof(*pds), NULL, 0));
		EXPECT(!uverbs_call(a.context->cmd_fd, UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY,
				    &handle, 1));
		EXPECT(!by_write(IB_USER_VERBS_CMD_QUERY_DEVICE, &plain, sizeof(plain), &reply,
				 sizeof(reply.base)));
		EXPECT(!by_write(IB_USER_VERBS_CMD_QUERY_DEVICE | EXTENDED, &extended,
				 sizeof(extended), &reply, sizeof(reply)));
		EXPECT(uverbs_call(a.context->cmd_fd, VENDOR_ID + 1, VENDOR_ID + 2, &handle, 0) ==
		       EPROTONOSUPPORT);
	}
}

/* A CQ and a QP that are too large, in either form of the command. */
static void oversize_commands(typeof(by_write) *call)
{
	uint64_t reply[16];
	const struct ib_uverbs_create_cq cq = { (uintptr_t)reply, .cqe = limits.max_cqe + 2,
						.comp_channel = -1 };
	const struct ib_uverbs_ex_create_cq ex_cq = { .cqe = limits.max_cqe + 3,
						      .comp_channel = -1 };
	const struct ib_uverbs_create_qp qp = {
		(uintptr_t)reply,
		.pd_handle = a.pd->handle,
		.send_cq_handle = a.cq->handle,
		.recv_cq_handle = a.cq->handle,
		.max_recv_sge = limits.max_sge + 1,
		.qp_type = IBV_QPT_RC,
	};
	const int code = call(IB_USER_VERBS_CMD_CREATE_CQ | EXTENDED, &ex_cq, sizeof(ex_cq), reply,
			      sizeof(reply));

	/* The rxe of Linux 5.10 lacks that form. */
	EXPECT(code == EINVAL || code == EOPNOTSUPP);
	has_extended_cq = code == EINVAL;
	EXPECT(call(IB_USER_VERBS_CMD_CREATE_CQ, &cq, sizeof(cq), reply, sizeof(reply)) == EINVAL);
	EXPECT(call(IB_USER_VERBS_CMD_CREATE_QP, &qp, sizeof(qp), reply, sizeof(reply)) == EINVAL);
}

static void oversize(void)
{
	struct ibv_qp_init_attr qp = { .send_cq = a.cq,
				       .recv_cq = a.cq,
				       .qp_type = IBV_QPT_RC,
				       .cap.max_send_wr = limits.max_qp_wr + 1 };
	struct ibv_srq_init_attr srq = { .attr = { limits.max_srq_wr + 1, 1 } };

	EXPECT(!ibv_create_cq(a.context, limits.max_cqe + 1, NULL, NULL, 0));
	EXPECT(!ibv_create_qp(a.pd, &qp));
	EXPECT(!ibv_create_srq(a.pd, &srq));
	oversize_commands(by_write);
	oversize_commands(wrapped);
	printf(",\"has_extended_cq\":%s", has_extended_cq ? "true" : "false");
	printf(",\"cqe\":%d,\"qp_wr\":%d,\"srq_wr\":%d,\"sge\":%d", limits.max_cqe,
	       limits.max_qp_wr, limits.max_srq_wr, limits.max_sge);
}

/* The last has a cause that cannot be seen: the vector. */
static void misuse(void)
{
	EXPECT(ibv_dealloc_pd(a.pd) == EBUSY);
	EXPECT(ibv_destroy_cq(a.cq) == EBUSY);
	EXPECT(!ibv_reg_mr(a.pd, (void *)4096, 4096, 0) && errno == EFAULT);
	EXPECT(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	EXPECT(!ibv_create_comp_channel(a.context) && errno == EMFILE);
	EXPECT(!ibv_create_cq(a.context, 1, NULL, NULL, a.context->num_comp_vectors));
}

static int compare_times(const void *first, const void *second)
{
	return compare_u64(*(const u64 *)first, *(const u64 *)second);
}

/* The median leaves out what else the machine does meanwhile. */
static void repeat(void (*step)(void))
{
	u64 *times = map_anonymous(count * sizeof(*times));

	for (int i = 0; i < count; i++) {
		const long long before = now_ns();

		step();
		times[i] = now_ns() - before;
	}
	qsort(times, count, sizeof(*times), compare_times);
	printf(",\"each_ns\":%llu", times[count / 2]);
}

static void register_once(void)
{
	struct ibv_mr *mr = ibv_reg_mr(a.pd, region, bytes, IBV_ACCESS_LOCAL_WRITE);

	EXPECT(mr && !ibv_dereg_mr(mr));
}

/* Of the file on standard input, since the time depends on how the pages lie. */
static void registrations(void)
{
	region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
	EXPECT(region != MAP_FAILED);
	repeat(register_once);
}

static void write_once(void)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &b);
	void *context;

	EXPECT(!ibv_req_notify_cq(a.cq, 0));
	endpoint_post(&a, &wr);
	EXPECT(!ibv_get_cq_event(a.channel, &a.cq, &context));
	endpoint_complete(&a, IBV_WC_SUCCESS);
}

/* Nothing is wrong here: a look at an empty GID, and COUNT small writes. */
static void traffic(void)
{
	union ibv_gid gid;

	EXPECT(!ibv_query_gid(a.context, 1, EMPTY_GID_INDEX, &gid));
	endpoint_open(&b, device, IBV_QPT_RC);
	endpoint_connect_both(&a, &b);
	repeat(write_once);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "ways", ways },	{ "oversize", oversize },	    { "misuse", misuse },
		{ "traffic", traffic }, { "registrations", registrations },
	};

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(scenes); i++) {
		if (strcmp(argv[2], scenes[i].name) != 0)
			continue;
		device = argv[1];
		count = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
		if (argc > 4)
			bytes = strtoul(argv[4], NULL, 10);
		EXPECT(count > 0);
		endpoint_open(&a, device, IBV_QPT_RC);
		EXPECT(!ibv_query_device(a.context, &limits));
		printf("{\"scene\":\"%s\",\"ifname\":\"%s\",\"pid\":%d", argv[2], device, getpid());
		scenes[i].run();
		puts("}");
		return 0;
	}
	errx(2, "usage: verbs_calls DEVICE SCENE [COUNT [BYTES]]");
}
