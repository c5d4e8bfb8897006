// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program may post sooner after making its QP than a probe can be attached. So a
 * child of ours makes QPs first, which show where the host's providers have their functions.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "base/error.h"
#include "live/guard.h"
#include "rdma/trace/wr_functions.h"

#define PATIENCE_MS 5000
#define VERB(library, name) ((typeof(ibv_##name) *)dlsym(library, "ibv_" #name))
#define SENDS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define RDMAS \
	(IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ)

/* Extended objects, where the provider has them, hold the functions of both interfaces. */
static struct ibv_qp *make_qp(void *library, struct ibv_context *context, enum ibv_qp_type type)
{
	const struct verbs_context *extended = verbs_get_ctx_op(context, create_qp_ex);
	struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){ .cqe = 2 });
	struct ibv_qp_init_attr_ex init = {
		.send_cq = cq ? ibv_cq_ex_to_cq(cq) :
				VERB(library, create_cq)(context, 2, NULL, NULL, 0),
		.cap = { 1, 1, 1, 1 },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = VERB(library, alloc_pd)(context),
		.send_ops_flags = type == IBV_QPT_RC ? SENDS | RDMAS : SENDS,
	};
	struct ibv_qp *qp;

	init.recv_cq = init.send_cq;
	if (!init.send_cq || !init.pd)
		return NULL;
	qp = extended ? extended->create_qp_ex(context, &init) : NULL;
	return qp ?: VERB(library, create_qp)(init.pd, (struct ibv_qp_init_attr *)&init);
}

/* Only in RTS has a QP all its functions, and one for datagrams needs no peer to get there. */
static struct ibv_qp *make_ready_qp(void *library, struct ibv_context *context)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp *qp = make_qp(library, context, IBV_QPT_UD);

	while (qp && attr.qp_state <= IBV_QPS_RTS &&
	       !VERB(library, modify_qp)(qp, &attr, IBV_QP_STATE | masks[attr.qp_state]))
		attr.qp_state++;
	return qp;
}

static int show_qp(const struct ibv_qp *qp, answer_fn *take, void *context)
{
	const u64 address = (u64)qp;

	return qp ? take((struct span){ (const void *)&address, sizeof(address) }, context) : 0;
}

/* In the child, whose end frees it all. Each answer is the address of a QP. */
static int make_qps(const struct question *question, answer_fn *take, void *context)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	struct ibv_device **device;
	int err = 0;

	if (!library || !VERB(library, create_qp))
		return error_set(ENOENT, "%s", dlerror());
	for (device = VERB(library, get_device_list)(NULL); !err && device && *device; device++) {
		struct ibv_context *opened;

		if (question->device && strcmp((*device)->name, question->device->name) != 0)
			continue;
		opened = VERB(library, open_device)(*device);
		if (opened)
			err = show_qp(make_qp(library, opened, IBV_QPT_RC), take, context) ?:
				      show_qp(make_ready_qp(library, opened), take, context);
	}
	return err;
}

struct rehearsal {
	struct guard guard;
	struct finder *finder;
};

static int take_qp(struct span answer, void *context)
{
	const struct rehearsal *rehearsal = context;
	u64 address;
	int err;

	memcpy(&address, answer.data, sizeof(address));
	rehearsal->finder->pid = rehearsal->guard.child;
	err = finder_add_qp(rehearsal->finder, address);
	return err == -EAGAIN || err == -EINPROGRESS ? 0 : err;
}

void rehearse(struct finder *finder, const struct device *device)
{
	struct rehearsal rehearsal = { { make_qps, .limit_ms = PATIENCE_MS }, finder };

	if (guard_ask(&rehearsal.guard, &(const struct question){ .device = device }, take_qp,
		      &rehearsal, NULL))
		debug("the host's providers are not all known beforehand: %s", error_reason());
	guard_stop(&rehearsal.guard);
	finder_rest(finder);
}
