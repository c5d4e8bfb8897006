/* SPDX-License-Identifier: GPL-2.0-only */
/* Methods that libibverbs does not offer, called on the command FD of a sim or rxe device. */
#ifndef TESTS_UVERBS_CALL_H
#define TESTS_UVERBS_CALL_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdint.h>

#define OUTPUT_ATTR(id, variable) \
	((struct ib_uverbs_attr){ (id), sizeof(variable), .data = (uintptr_t)(&(variable)) })

/* Returns 0 or an errno. */
int uverbs_call(int fd, uint16_t object, uint16_t method, const struct ib_uverbs_attr *attrs,
		uint16_t count);

#endif
