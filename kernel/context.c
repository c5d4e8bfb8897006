// SPDX-License-Identifier: GPL-2.0-only
/* User contexts, protection domains and XRC domains: identities that hold only a ticket. */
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

struct sim_xrcd {
	struct ib_xrcd ibxrcd;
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

static struct sim_ticket *xrcd_ticket(struct ib_xrcd *xrcd)
{
	return &container_of(xrcd, struct sim_xrcd, ibxrcd)->ticket;
}

static int create_identity(struct ib_device *ibdev, struct sim_ticket *ticket, enum sim_object kind,
			   bool user)
{
	int err = sim_fault_creation(ibdev, kind) ? -ENOMEM :
						    sim_ticket_take(ticket, ibdev, kind, user);

	if (!err)
		ibdev_dbg(ibdev, "%s %p: created\n", sim_object_names[kind], ticket);
	return err;
}

static int destroy_identity(struct ib_device *ibdev, struct sim_ticket *ticket,
			    enum sim_object kind)
{
	ibdev_dbg(ibdev, "%s %p: destroyed\n", sim_object_names[kind], ticket);
	sim_ticket_return(ticket);
	return 0;
}

static int sim_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return create_identity(context->device, context_ticket(context), SIM_OBJECT_CTX, true);
}

static void sim_dealloc_ucontext(struct ib_ucontext *context)
{
	destroy_identity(context->device, context_ticket(context), SIM_OBJECT_CTX);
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
	return create_identity(pd->device, pd_ticket(pd), SIM_OBJECT_PD, udata);
}

static int sim_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return destroy_identity(pd->device, pd_ticket(pd), SIM_OBJECT_PD);
}

/*
 * With a domain, a process reaches parts of ib_uverbs that no driver can guard: it can open a
 * target without limit or charge, and lock a mutex there that was never initialised.
 */
static int sim_alloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return create_identity(xrcd->device, xrcd_ticket(xrcd), SIM_OBJECT_XRCD, udata);
}

static int sim_dealloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	return destroy_identity(xrcd->device, xrcd_ticket(xrcd), SIM_OBJECT_XRCD);
}

const struct ib_device_ops sim_context_ops = {
	.alloc_pd = sim_alloc_pd,
	.alloc_ucontext = sim_alloc_ucontext,
	.alloc_xrcd = sim_alloc_xrcd,
	.dealloc_pd = sim_dealloc_pd,
	.dealloc_ucontext = sim_dealloc_ucontext,
	.dealloc_xrcd = sim_dealloc_xrcd,
	.disassociate_ucontext = sim_disassociate_ucontext,
	.query_ucontext = sim_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, sim_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sim_ucontext, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, sim_xrcd, ibxrcd),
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
