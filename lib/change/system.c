// SPDX-License-Identifier: GPL-2.0-only
/* Changing the settings of the RDMA subsystem. */
#include "base/error.h"
#include "lib/change/send.h"
#include "live/netns.h"

static int set_setting(struct session *session, u16 attr, bool on)
{
	struct request request;

	request_init(&request, RDMA_NLDEV_CMD_SYS_SET);
	request_put_u8(&request, attr, on);
	return change_send(session, NULL, &request);
}

int system_set_netns(struct session *session, bool shared)
{
	struct writer others = WRITER_TO_MEMORY;
	int err = set_setting(session, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, shared);

	if (err != -EBUSY)
		return err;
	if (!netns_describe_others(&others))
		put_string(&others, "none is visible from here");
	err = error_set(EBUSY,
			"the mode cannot change while other network namespaces exist (%s); "
			"remove them, or load ib_core with netns_mode=%d",
			writer_string(&others), shared);
	writer_free(&others);
	return err;
}

int system_set_privileged_qkey(struct session *session, bool on)
{
	const int err = set_setting(session, NLDEV_ATTR_PRIVILEGED_QKEY_MODE, on);

	return err == -EINVAL ? error_set(EINVAL, "this kernel has no privileged-qkey setting") :
				err;
}
