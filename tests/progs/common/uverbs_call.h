/* SPDX-License-Identifier: GPL-2.0-only */
/* Methods that libibverbs does not offer, called on the command FD of a sim or rxe device. */
#ifndef TESTS_UVERBS_CALL_H
#define TESTS_UVERBS_CALL_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stddef.h>
#include <stdint.h>

#define OUTPUT_ATTR(id, variable) \
	((struct ib_uverbs_attr){ (id), sizeof(variable), .data = (uintptr_t)(&(variable)) })

/* These return 0 or an errno. The handle of a new object comes back in its attribute. */
int uverbs_call(int fd, uint16_t object, uint16_t method, struct ib_uverbs_attr *attrs,
		uint16_t count);
/* Unless the command is an extended one, @request begins with the address of @reply. */
int uverbs_write(int fd, uint32_t command, const void *request, size_t size, void *reply,
		 size_t reply_size);

#endif
