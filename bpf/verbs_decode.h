/* SPDX-License-Identifier: GPL-2.0-only */
/* What a verb is, however it came, and what it has asked for. */
#ifndef VERBS_DECODE_H
#define VERBS_DECODE_H

#include "bpf/verbs.h"
#include "mr_call.h"

/* The command whose work a method does, or else @name itself. */
static __always_inline __u64 common_name(__u64 name)
{
	/* clang-format off */
	switch (name) {
	case COMMAND_OF(CREATE_XSRQ):		return COMMAND_OF(CREATE_SRQ);
	case METHOD_OF(DEVICE, GET_CONTEXT):	return COMMAND_OF(GET_CONTEXT);
	case METHOD_OF(DEVICE, QUERY_PORT):	return COMMAND_OF(QUERY_PORT);
	case METHOD_OF(PD, PD_DESTROY):		return COMMAND_OF(DEALLOC_PD);
	case METHOD_OF(CQ, CQ_CREATE):		return COMMAND_OF(CREATE_CQ);
	case METHOD_OF(CQ, CQ_DESTROY):		return COMMAND_OF(DESTROY_CQ);
	case METHOD_OF(QP, QP_CREATE):		return COMMAND_OF(CREATE_QP);
	case METHOD_OF(QP, QP_DESTROY):		return COMMAND_OF(DESTROY_QP);
	case METHOD_OF(SRQ, SRQ_CREATE):	return COMMAND_OF(CREATE_SRQ);
	case METHOD_OF(SRQ, SRQ_DESTROY):	return COMMAND_OF(DESTROY_SRQ);
	case METHOD_OF(AH, AH_DESTROY):		return COMMAND_OF(DESTROY_AH);
	case METHOD_OF(MR, MR_DESTROY):		return COMMAND_OF(DEREG_MR);
	case VERB_REG_MR:			return COMMAND_OF(REG_MR);
	case METHOD_OF(MW, MW_DESTROY):		return COMMAND_OF(DEALLOC_MW);
	case METHOD_OF(FLOW, FLOW_DESTROY):	return EX_COMMAND_OF(DESTROY_FLOW);
	case METHOD_OF(XRCD, XRCD_DESTROY):	return COMMAND_OF(CLOSE_XRCD);
	case METHOD_OF(WQ, WQ_CREATE):		return EX_COMMAND_OF(CREATE_WQ);
	case METHOD_OF(WQ, WQ_DESTROY):		return EX_COMMAND_OF(DESTROY_WQ);
	case METHOD_OF(RWQ_IND_TBL, RWQ_IND_TBL_DESTROY):
		return EX_COMMAND_OF(DESTROY_RWQ_IND_TBL);
	default:				return name;
	}
	/* clang-format on */
}

/* These two take a common name. */
static __always_inline __u32 kind_made_by(__u64 name)
{
	/* clang-format off */
	switch (name) {
	case COMMAND_OF(ALLOC_PD):	return VERBS_PD;
	case COMMAND_OF(CREATE_CQ):	return VERBS_CQ;
	case COMMAND_OF(CREATE_QP):	return VERBS_QP;
	case COMMAND_OF(REG_MR):	return VERBS_MR;
	case VERB_REG_DMABUF_MR:	return VERBS_MR;
	case COMMAND_OF(CREATE_SRQ):	return VERBS_SRQ;
	default:			return VERBS_KINDS;
	}
	/* clang-format on */
}

static __always_inline __u32 kind_freed_by(__u64 name)
{
	/* clang-format off */
	switch (name) {
	case COMMAND_OF(DEALLOC_PD):	return VERBS_PD;
	case COMMAND_OF(DESTROY_CQ):	return VERBS_CQ;
	case COMMAND_OF(DESTROY_QP):	return VERBS_QP;
	case COMMAND_OF(DEREG_MR):	return VERBS_MR;
	case COMMAND_OF(DESTROY_SRQ):	return VERBS_SRQ;
	default:			return VERBS_KINDS;
	}
	/* clang-format on */
}

/*
 * libibverbs sends an empty query to learn whether ioctls take commands. And where the
 * kernel lacks the newer form of a verb, it goes on with the older one, or with sysfs.
 */
static __always_inline bool is_probe(const struct verb *verb, __u64 common, int error)
{
	if (verb->name == COMMAND_OF(QUERY_DEVICE))
		return verb->is_extended ? error == -EOPNOTSUPP :
					   error == -ENOSPC && !verb_command(verb);
	return error == -EPROTONOSUPPORT && VERB_IS_METHOD(verb->name) &&
	       (common != verb->name || common == METHOD_OF(DEVICE, QUERY_GID_TABLE) ||
		common == METHOD_OF(DEVICE, QUERY_GID_ENTRY));
}

/* That an entry of the GID table is empty is an answer. */
static __always_inline bool is_failure(__u64 common, int error)
{
	return error && common != VERB_PROBE &&
	       !(common == METHOD_OF(DEVICE, QUERY_GID_ENTRY) && error == -ENODATA);
}

/* The 32 bits at @offset in a command's plain struct, from either of its forms. */
static __noinline __u32 command_number(const void *command, bool is_extended, __u32 offset)
{
	__u32 number = 0;

	if (command)
		bpf_probe_read_user(&number, sizeof(number),
				    command + offset - (is_extended ? sizeof(__u64) : 0));
	return number;
}

#define COMMAND_NUMBER(verb, command, type, member) \
	command_number(command, (verb)->is_extended, __builtin_offsetof(struct type, member))

/* A QP on an SRQ has no receive queue, and its sizes for one are ignored. */
static __always_inline void read_qp_sizes(struct verbs_sizes *sizes, const void *address,
					  bool has_srq)
{
	struct ib_uverbs_qp_cap cap;

	if (bpf_probe_read_user(&cap, sizeof(cap), address))
		return;
	sizes->send_wr = cap.max_send_wr;
	sizes->send_sge = cap.max_send_sge;
	sizes->recv_wr = has_srq ? 0 : cap.max_recv_wr;
	sizes->recv_sge = has_srq ? 0 : cap.max_recv_sge;
}

static __always_inline void read_qp_command(struct verbs_sizes *sizes, const struct verb *verb,
					    const void *command)
{
	const struct ib_uverbs_create_qp *plain = command - (verb->is_extended ? sizeof(__u64) : 0);
	__u8 has_srq;

	if (command && !bpf_probe_read_user(&has_srq, sizeof(has_srq), &plain->is_srq))
		read_qp_sizes(sizes, &plain->max_send_wr, has_srq);
}

static __always_inline void read_command_sizes(struct verbs_sizes *sizes, const struct verb *verb)
{
	const void *command = verb_command(verb);

	if (verb->name == COMMAND_OF(CREATE_CQ)) {
		sizes->cqe = COMMAND_NUMBER(verb, command, ib_uverbs_create_cq, cqe);
	} else if (verb->name == COMMAND_OF(RESIZE_CQ)) {
		sizes->cqe = COMMAND_NUMBER(verb, command, ib_uverbs_resize_cq, cqe);
	} else if (verb->name == COMMAND_OF(CREATE_QP)) {
		read_qp_command(sizes, verb, command);
	} else if (verb->name == COMMAND_OF(CREATE_SRQ)) {
		sizes->srq_wr = COMMAND_NUMBER(verb, command, ib_uverbs_create_srq, max_wr);
		sizes->srq_sge = COMMAND_NUMBER(verb, command, ib_uverbs_create_srq, max_sge);
	} else if (verb->name == COMMAND_OF(CREATE_XSRQ)) {
		sizes->srq_wr = COMMAND_NUMBER(verb, command, ib_uverbs_create_xsrq, max_wr);
		sizes->srq_sge = COMMAND_NUMBER(verb, command, ib_uverbs_create_xsrq, max_sge);
	}
}

static __always_inline void read_sizes(struct verbs_sizes *sizes, const struct verb *verb)
{
	if (!VERB_IS_METHOD(verb->name)) {
		read_command_sizes(sizes, verb);
	} else if (verb->name == METHOD_OF(CQ, CQ_CREATE)) {
		sizes->cqe = verb_number(verb, UVERBS_ATTR_CREATE_CQ_CQE, 0);
	} else if (verb->name == METHOD_OF(QP, QP_CREATE)) {
		read_qp_sizes(sizes, verb_attribute(verb, UVERBS_ATTR_CREATE_QP_CAP),
			      verb_attribute(verb, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE));
	} else if (verb->name == METHOD_OF(SRQ, SRQ_CREATE)) {
		sizes->srq_wr = verb_number(verb, UVERBS_ATTR_CREATE_SRQ_MAX_WR, 0);
		sizes->srq_sge = verb_number(verb, UVERBS_ATTR_CREATE_SRQ_MAX_SGE, 0);
	}
}

#endif
