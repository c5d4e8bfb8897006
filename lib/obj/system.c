// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "obj/system.h"
#include "sys/netns.h"

static const char *const netns_modes[] = { "exclusive", "shared" };

/* A kernel that does not mention a feature lacks it. */
static bool get_feature(const struct field *field, const void *data, struct value *value)
{
	value->num = object_number_or(data, field->attr, false);
	return true;
}

static const struct field fields[] = {
	{ "netns", KIND_ENUM, RDMA_NLDEV_SYS_ATTR_NETNS_MODE,
	  .names = NAMES(netns_modes, "unknown"),
	  .help = "whether all network namespaces see every device" },
	{ "privileged-qkey", KIND_BOOL, NLDEV_ATTR_PRIVILEGED_QKEY_MODE,
	  .help = "whether anyone may use controlled Q_Keys" },
	{ "monitor", KIND_BOOL, NLDEV_ATTR_MONITOR_MODE, .get = get_feature,
	  .help = "whether the kernel sends events" },
	{ "copy-on-fork", KIND_BOOL, NLDEV_ATTR_COPY_ON_FORK, .get = get_feature, .after = "",
	  .help = "whether fork() copies pinned pages" },
};
static const struct schema schema = SCHEMA("system", fields, object_get);

static int fetch(struct session *session, struct span *reply)
{
	struct request request;

	request_init(&request, RDMA_NLDEV_CMD_SYS_GET);
	return session_connect(session) ?: netlink_get(session->netlink, &request, reply);
}

int system_show(struct session *session, struct sink *sink)
{
	struct span reply;

	return fetch(session, &reply) ?: object_put(sink, &schema, session, NULL, reply);
}

static int get_setting(struct session *session, u16 attr, bool *on)
{
	struct span reply;
	const int err = fetch(session, &reply);

	*on = !err && attr_number_or(span_find(reply, attr), false);
	return err;
}

int system_netns_is_shared(struct session *session, bool *shared)
{
	return get_setting(session, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, shared);
}

int system_has_monitor(struct session *session, bool *supported)
{
	return get_setting(session, NLDEV_ATTR_MONITOR_MODE, supported);
}

static int set_setting(struct session *session, u16 attr, bool on)
{
	struct request request;

	request_init(&request, RDMA_NLDEV_CMD_SYS_SET);
	request_put_u8(&request, attr, on);
	return session_connect(session) ?: netlink_set(session->netlink, &request);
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
