// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <string.h>
#include <sys/ioctl.h>

#include "support.h"
#include "uverbs_call.h"

#define MAX_ATTRS 5

int uverbs_call(int fd, uint16_t object, uint16_t method, const struct ib_uverbs_attr *attrs,
		uint16_t count)
{
	const struct ib_uverbs_ioctl_hdr header = {
		.length = sizeof(header) + count * sizeof(*attrs),
		.object_id = object,
		.method_id = method,
		.num_attrs = count,
		.driver_id = RDMA_DRIVER_RXE,
	};
	uint8_t message[sizeof(header) + MAX_ATTRS * sizeof(*attrs)];

	EXPECT(count <= MAX_ATTRS);
	memcpy(message, &header, sizeof(header));
	memcpy(message + sizeof(header), attrs, count * sizeof(*attrs));
	return ioctl(fd, RDMA_VERBS_IOCTL, message) ? errno : 0;
}
