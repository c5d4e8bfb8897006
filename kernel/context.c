// SPDX-License-Identifier: GPL-2.0-only
/* User contexts and protection domains: both are identities and hold only a ticket. */
#include "rdma_sim_abi.h"
#include "device.h"

#define UVERBS_MODULE_NAME rdma_sim
#include <rdma/uverbs_named_ioctl.h>

struct sim_ucontext {
	struct ib_ucontext ibucontext;
	struct sim_ticket ticket;
};

struct sim_pd {
	struct ib_pd ibpd;
	struct sim_ticket ticket;
};

static struct sim_ticket *context_ticket(struct ib_ucontext *context)
{
	return &container_of(context, struct sim_ucontext, ibucontext)->ticket;
}

static struct sim_ticket *pd_ticket(struct ib_pd *pd)
{
	return &container_of(pd, struct sim_pd, ibpd)->ticket;
}

static int sim_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	if (sim_fault_creation(context->device, SIM_OBJECT_CTX))
		return -ENOMEM;
	return sim_ticket_take(context_ticket(context), context->device, SIM_OBJECT_CTX, true);
}

static void sim_dealloc_ucontext(struct ib_ucontext *context)
{
	sim_ticket_return(context_ticket(context));
}

/*
 * Without this verb a device cannot go while it is open. Mapped rings hold their
 * own pages, so there is nothing to take back.
 */
static void sim_disassociate_ucontext(struct ib_ucontext *context)
{
}

/* The numbers are netlink's, to which no standard method leads from a command FD. */
static int sim_query_ucontext(struct ib_ucontext *context, struct uverbs_attr_bundle *attrs)
{
	int err = uverbs_copy_to(attrs, RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN, &context->res.id,
				 sizeof(context->res.id));

	return IS_UVERBS_COPY_ERR(err) ? err : 0;
}

static int UVERBS_HANDLER(RDMA_SIM_METHOD_PD_QUERY)(struct uverbs_attr_bundle *attrs)
{
	const struct ib_pd *pd = uverbs_attr_get_obj(attrs, RDMA_SIM_ATTR_QUERY_PD_HANDLE);

	return uverbs_copy_to(attrs, RDMA_SIM_ATTR_QUERY_PD_RESP_PDN, &pd->res.id,
			      sizeof(pd->res.id));
}

static int sim_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	if (sim_fault_creation(pd->device, SIM_OBJECT_PD))
		return -ENOMEM;
	return sim_ticket_take(pd_ticket(pd), pd->device, SIM_OBJECT_PD, udata);
}

static int sim_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	sim_ticket_return(pd_ticket(pd));
	return 0;
}

const struct ib_device_ops sim_context_ops = {
	.alloc_pd = sim_alloc_pd,
	.alloc_ucontext = sim_alloc_ucontext,
	.dealloc_pd = sim_dealloc_pd,
	.dealloc_ucontext = sim_dealloc_ucontext,
	.disassociate_ucontext = sim_disassociate_ucontext,
	.query_ucontext = sim_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, sim_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sim_ucontext, ibucontext),
};

ADD_UVERBS_ATTRIBUTES_SIMPLE(sim_query_context, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT,
			     UVERBS_ATTR_PTR_OUT(RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN,
						 UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD(RDMA_SIM_METHOD_PD_QUERY,
			    UVERBS_ATTR_IDR(RDMA_SIM_ATTR_QUERY_PD_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(RDMA_SIM_ATTR_QUERY_PD_RESP_PDN,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

ADD_UVERBS_METHODS(sim_pd_methods, UVERBS_OBJECT_PD, &UVERBS_METHOD(RDMA_SIM_METHOD_PD_QUERY));

const struct uapi_definition sim_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &sim_query_context),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &sim_pd_methods),
	{},
};
