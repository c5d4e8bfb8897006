// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "obj/summary.h"
#include "obj/listing.h"
#include "base/error.h"
#include "base/spool.h"
#include "obj/driver.h"
#include "obj/kept.h"
#include "obj/raw.h"

struct lister {
	struct session *session;
	const struct device *device; /* being listed */
	const struct listing *listing;
	struct sink *sink;
	struct range ids;
	const struct ranges *shown_qps;
	/* Objects with a port wait here until all those without one are out. */
	struct spool waiting;
	bool *port_is_waiting;
	int put_error;
	const struct device *uncertain;
	size_t raw_without_port;
};

static int put(struct lister *lister, struct object *object, struct span attrs)
{
	const struct resource *resource = lister->listing->resource;

	if (lister->listing->raw && resource->table.raw_command) {
		if (!resource->table.has_port || object_attr(object, RDMA_NLDEV_ATTR_PORT_INDEX))
			return raw_put(resource, object, attrs, lister->sink);
		lister->raw_without_port++;
		return 0;
	}
	object->shown_qps = lister->shown_qps;
	return sink_put(lister->sink, &resource->schema, object);
}

static bool is_chosen(const struct listing *listing, const struct object *object, u64 port)
{
	const struct record record = { &listing->resource->schema, object };

	if (listing->resource->table.has_port && listing->scope.port != PORT_ANY &&
	    listing->scope.port != port)
		return false;
	return filter_matches(&listing->filter, &record);
}

static int choose(struct lister *lister, struct span attrs)
{
	const struct listing *listing = lister->listing;
	struct object object;
	const int err = object_init(&object, lister->session, lister->device, attrs);
	u64 port;

	if (err)
		return err;
	port = object_number_or(&object, RDMA_NLDEV_ATTR_PORT_INDEX, PORT_NONE);
	if (!is_chosen(listing, &object, port))
		return 0;
	if (port > lister->device->port_count || listing->any_order ||
	    listing->scope.port != PORT_ANY)
		return put(lister, &object, attrs);
	lister->port_is_waiting[port] = true;
	return spool_add(&lister->waiting, port, attrs.data, attrs.length);
}

static int take_object(struct span attrs, void *context)
{
	struct lister *lister = context;

	return lister->put_error = choose(lister, attrs);
}

static int ask_for_table(struct lister *lister)
{
	const struct listing *listing = lister->listing;
	const struct resource *resource = listing->resource;
	struct session *session = lister->session;
	const struct range ids = lister->ids;
	struct question question = {
		SOURCE_OBJECTS,
		lister->device,
		.name = resource->table.name,
		.with_driver_qps = resource == &resource_qp &&
				   (listing->with_driver_qps || ids.first == ids.last),
		.is_timed = listing->is_timed,
		.table = &resource->table,
		.has_cyclic_qp_numbers = resource == &resource_qp && ids.first != ids.last &&
					 driver_of(session, lister->device)->has_cyclic_qp_numbers,
		.ids = ids,
	};
	struct tally tally = { VALUE_UNKNOWN };
	int err = 0;

	/* The count only saves work. */
	if ((resource->table.has_serial_ids || listing->max_age) && !ids.first && ids.last)
		err = resource_tally(session, lister->device, resource, question.with_driver_qps,
				     &tally);
	if (err && !is_refusal(err))
		return err;
	if (listing->tells_of_driver_qps && !question.with_driver_qps)
		warn_of_driver_qps(session, lister->device);

	question.expected = tally.count;
	if (listing->max_age)
		return kept_list(session, &question, listing->max_age, take_object, lister);
	return session->host->ask(session->host, &question, take_object, lister);
}

static int read_table(struct lister *lister)
{
	const struct resource *resource = lister->listing->resource;
	const int err = ask_for_table(lister);

	if (lister->put_error)
		return err;
	if (is_unread(err))
		return as_refusal(err, "cannot list the %s objects of %s", resource->schema.name,
				  lister->device->name);
	if (err != -EAGAIN)
		return err;
	lister->uncertain = lister->device;
	return 0;
}

static int put_waiting(const char *bytes, size_t length, void *context)
{
	struct lister *lister = context;
	const struct span attrs = { bytes, length };
	struct object object;
	const int err = object_init(&object, lister->session, lister->device, attrs);

	return err ?: put(lister, &object, attrs);
}

static int list_device(struct session *session, const struct device *device, void *context)
{
	struct lister *lister = context;
	int err;

	lister->port_is_waiting = calloc(device->port_count + 1ULL, sizeof(bool));
	if (!lister->port_is_waiting)
		return error_no_memory();
	lister->waiting = SPOOL_EMPTY;
	lister->device = device;
	err = read_table(lister);
	for (u64 port = 0; port <= device->port_count && !err; port++)
		if (lister->port_is_waiting[port])
			err = spool_replay(&lister->waiting, port, put_waiting, lister);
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

struct listing listing_of_all(struct session *session, const struct resource *resource,
			      const struct device *device)
{
	return (struct listing){
		resource,
		{ device },
		.any_order = true,
		.with_driver_qps = resource == &resource_qp &&
				   driver_of(session, device)->has_driver_qps,
	};
}

int resource_list(struct session *session, const struct listing *listing, struct sink *sink)
{
	struct lister lister = {
		.session = session,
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
