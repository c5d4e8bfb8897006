// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "obj/monitor.h"
#include "base/error.h"
#include "obj/system.h"

static const char *const events[] = {
	"[REGISTER]",	   "[UNREGISTER]", "[NETDEV_ATTACH]",
	"[NETDEV_DETACH]", "[RENAME]",	   "[NETDEV_RENAME]",
};

static bool get_event(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	struct scratch *scratch = object->session->scratch;
	u64 event;

	if (!attr_number(object_attr(object, field->attr), &event))
		return false;
	snprintf(scratch->names, sizeof(scratch->names), "[UNKNOWN 0x%02llx]", event);
	value->text = names_lookup(NAMES(events, scratch->names), event);
	return true;
}

static const struct field fields[] = {
	{ "event_type", KIND_PROSE, NLDEV_ATTR_EVENT_TYPE, .get = get_event, .before = "",
	  .after = "\t", .help = "what happened" },
	{ "rdma_index", KIND_UINT, RDMA_NLDEV_ATTR_DEV_INDEX, .before = "dev ", .after = "",
	  .help = "device index" },
	{ "rdma_dev", KIND_TEXT, RDMA_NLDEV_ATTR_DEV_NAME, .before = " ", .after = "",
	  .help = "device name" },
	{ "port", KIND_UINT, RDMA_NLDEV_ATTR_PORT_INDEX, .before = " port ", .after = "",
	  .help = "port number" },
	{ "netdev_idx", KIND_UINT, RDMA_NLDEV_ATTR_NDEV_INDEX, .before = " netdev ", .after = "",
	  .help = "netdev index" },
	{ "netdev_name", KIND_TEXT, RDMA_NLDEV_ATTR_NDEV_NAME, .before = " ", .after = "",
	  .help = "netdev name" },
};
static const struct schema schema = SCHEMA("event", fields, object_get);

struct listener {
	struct session *session;
	struct sink *sink;
	void (*on_start)(void *context); /* NULL once it has been called */
	void *context;
};

static int put_event(struct span message, void *context)
{
	struct listener *listener = context;

	if (listener->on_start) {
		listener->on_start(listener->context);
		listener->on_start = NULL;
		return 0;
	}
	return object_put(listener->sink, &schema, listener->session, NULL, message);
}

int monitor_events(struct session *session, struct sink *sink, void (*on_start)(void *context),
		   void *context)
{
	struct listener listener = { session, sink, on_start, context };
	bool supported;
	const int err = system_has_monitor(session, &supported);

	if (!err && !supported)
		return error_verbatim(EOPNOTSUPP, "RDMA monitoring is not supported by the kernel");
	return err   ?:
		       session->host->ask(session->host, &(const struct question){ SOURCE_EVENTS },
					  put_event, &listener);
}
