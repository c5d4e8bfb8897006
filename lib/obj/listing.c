// SPDX-License-Identifier: GPL-2.0-only
/* From a walk to a listing: choose objects, and put them in iproute2's order. */
#include <stdlib.h>

#include "base/error.h"
#include "base/spool.h"
#include "obj/raw.h"
#include "obj/walk.h"

struct lister {
	struct walk walk;
	const struct listing *listing;
	struct sink *sink;
	struct range ids;
	const struct ranges *shown_qps;
	/* Objects with a port wait here until all those without one are out. */
	struct spool waiting;
	bool *port_is_waiting;
	const struct device *uncertain;
	size_t raw_without_port;
};

static int put(struct lister *lister, struct object *object)
{
	const struct resource *resource = lister->listing->resource;

	if (lister->listing->raw && resource->raw_command) {
		if (!resource->has_port || object_attr(object, RDMA_NLDEV_ATTR_PORT_INDEX))
			return raw_put(resource, object, lister->sink);
		lister->raw_without_port++;
		return 0;
	}
	object->shown_qps = lister->shown_qps;
	return sink_put(lister->sink, &resource->schema, object);
}

static bool is_chosen(const struct listing *listing, const struct object *object, u64 port)
{
	const struct record record = { &listing->resource->schema, object };

	if (listing->resource->has_port && listing->scope.port != PORT_ANY &&
	    listing->scope.port != port)
		return false;
	return filter_matches(&listing->filter, &record);
}

static int visit(struct walk *walk, struct object *object, struct span attrs)
{
	struct lister *lister = container_of(walk, struct lister, walk);
	const struct listing *listing = lister->listing;
	const u64 port = object_number_or(object, RDMA_NLDEV_ATTR_PORT_INDEX, PORT_NONE);

	if (!is_chosen(listing, object, port))
		return 0;
	if (port > walk->device->port_count || listing->any_order ||
	    listing->scope.port != PORT_ANY)
		return put(lister, object);
	lister->port_is_waiting[port] = true;
	return spool_add(&lister->waiting, port, attrs.data, attrs.length);
}

static int put_waiting(const char *bytes, size_t length, void *context)
{
	struct lister *lister = context;
	const struct span attrs = { bytes, length };
	struct object object;
	const int err = object_init(&object, lister->walk.session, lister->walk.device, attrs);

	return err ?: put(lister, &object);
}

static int list_device(struct session *session, const struct device *device, void *context)
{
	struct lister *lister = context;
	int err;

	lister->port_is_waiting = calloc(device->port_count + 1ULL, sizeof(bool));
	if (!lister->port_is_waiting)
		return error_no_memory();
	lister->waiting = SPOOL_EMPTY;
	lister->walk = (struct walk){ session, device, lister->listing, .visit = visit };

	err = walk_run(&lister->walk, lister->ids);
	for (u64 port = 0; port <= device->port_count && !err; port++)
		if (lister->port_is_waiting[port])
			err = spool_replay(&lister->waiting, port, put_waiting, lister);
	if (lister->walk.is_uncertain)
		lister->uncertain = device;

	spool_free(&lister->waiting);
	free(lister->port_is_waiting);
	return err;
}

static struct range wanted_ids(const struct listing *listing)
{
	struct range ids = filter_bounds(&listing->filter, resource_id_field(listing->resource));

	/* These two are filed under other ids. */
	if (listing->resource == &resource_qp && ids.first <= 1)
		ids.last = ID_END;
	return ids;
}

/* An SRQ's lqpn filter also narrows the list that is printed. */
static const struct ranges *shown_qps(const struct listing *listing)
{
	for (size_t i = 0; i < listing->filter.count; i++)
		if (listing->filter.conditions[i].field->kind == KIND_RANGES)
			return &listing->filter.conditions[i].numbers;
	return NULL;
}

int resource_list(struct session *session, const struct listing *listing, struct sink *sink)
{
	struct lister lister = {
		.listing = listing,
		.sink = sink,
		.ids = wanted_ids(listing),
		.shown_qps = shown_qps(listing),
	};
	const int err = for_each_device(session, &listing->scope, list_device, &lister);

	if (!err && lister.raw_without_port)
		warning("the kernel gives no raw context for QPs without a port; %zu left out",
			lister.raw_without_port);
	if (!err && lister.uncertain)
		return error_set(
			EAGAIN,
			"the %s objects of %s change too fast to be listed exactly; some may be missing",
			listing->resource->schema.name, lister.uncertain->name);
	return err;
}
