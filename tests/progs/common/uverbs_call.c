// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support.h"
#include "uverbs_call.h"

#define MAX_ATTRS 9

int uverbs_call(int fd, uint16_t object, uint16_t method, struct ib_uverbs_attr *attrs,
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
	if (ioctl(fd, RDMA_VERBS_IOCTL, message))
		return errno;
	memcpy(attrs, message + sizeof(header), count * sizeof(*attrs));
	return 0;
}

int uverbs_write(int fd, uint32_t command, const void *request, size_t size, void *reply,
		 size_t reply_size)
{
	const bool is_extended = command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
	const struct ib_uverbs_cmd_hdr header = { command,
						  is_extended ? size / 8 :
								(sizeof(header) + size) / 4,
						  reply_size / (is_extended ? 8 : 4) };
	const struct ib_uverbs_ex_cmd_hdr extension = { (uintptr_t)reply };
	char message[256], *end = mempcpy(message, &header, sizeof(header));

	if (is_extended)
		end = mempcpy(end, &extension, sizeof(extension));
	end = mempcpy(end, request, size);
	return write(fd, message, end - message) < 0 ? errno : 0;
}
