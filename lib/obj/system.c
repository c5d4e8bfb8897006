// SPDX-License-Identifier: GPL-2.0-only
#include "obj/system.h"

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

static const struct question settings = { SOURCE_SYSTEM };

int system_show(struct session *session, struct sink *sink)
{
	struct object object;

	return object_fetch(&object, session, &settings) ?: sink_put(sink, &schema, &object);
}

static int get_setting(struct session *session, u16 attr, bool *on)
{
	struct object object;
	const int err = object_fetch(&object, session, &settings);

	*on = !err && object_number_or(&object, attr, false);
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
