/* SPDX-License-Identifier: GPL-2.0-only */
/* One number for each verb, whether it is a command or a method. */
#ifndef BPF_VERB_NAME_H
#define BPF_VERB_NAME_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>

#define VERB_COMMAND(number) ((__u64)(number))
#define VERB_METHOD(object, method) (1ULL << 32 | (__u64)(object) << 16 | (method))
#define VERB_UNREADABLE (~0ULL)
/* A call by which libibverbs learns what the kernel has, and that is meant to fail. */
#define VERB_PROBE (~1ULL)

#define VERB_IS_METHOD(name) ((name) >> 32 == 1)
#define VERB_OBJECT_ID(name) ((__u16)((name) >> 16))
#define VERB_METHOD_ID(name) ((__u16)(name))

/* By the ends of their names in the uAPI headers. */
#define COMMAND_OF(name) VERB_COMMAND(IB_USER_VERBS_CMD_##name)
#define EX_COMMAND_OF(name) VERB_COMMAND(IB_USER_VERBS_EX_CMD_##name)
#define METHOD_OF(object, method) VERB_METHOD(UVERBS_OBJECT_##object, UVERBS_METHOD_##method)

/* Numbers that older uAPI headers lack. */
#define VERB_QUERY_MR VERB_METHOD(UVERBS_OBJECT_MR, 3)
#define VERB_REG_DMABUF_MR VERB_METHOD(UVERBS_OBJECT_MR, 4)
#define VERB_REG_MR VERB_METHOD(UVERBS_OBJECT_MR, 5)
#define VERB_OBJECT_DMAH 17
#define VERB_OBJECT_DMABUF 18
#define VERB_OBJECT_COMP_CNTR 19

#endif
