// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/error.h"
#include "obj/driver.h"
#include "obj/summary.h"

#define SUMMARY RDMA_NLDEV_ATTR_RES_SUMMARY
#define MAX_SUFFIX "-max"
#define FRACTION_SIZE sizeof("18446744073709551615/18446744073709551615")

/* Takes the next entry that has a name and a count. */
static bool next_kind(struct span *entries, const char **name, struct tally *tally)
{
	const struct nlattr *entry;

	while ((entry = span_next(entries))) {
		const struct span attrs = attr_payload(entry);

		*name = attr_string(span_find(attrs, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME));
		tally->max = attr_number_or(span_find(attrs, NLDEV_ATTR_RES_SUMMARY_ENTRY_MAX),
					    VALUE_UNKNOWN);
		if (*name && attr_number(span_find(attrs, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR),
					 &tally->count))
			return true;
	}
	return false;
}

/*
 * A maximum is "pd 9/64" in text, and a key "pd-max" after "pd" in JSON. No
 * datagram has entries enough to fill the scratch space.
 */
static bool get_kinds(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	struct span entries = attr_payload(object_attr(object, SUMMARY));
	struct item *items = object->session->scratch->items;
	char *text = object->session->scratch->names;
	struct tally tally;
	const char *name;

	*value = (struct value){ .items = items };
	while (next_kind(&entries, &name, &tally)) {
		struct item *item = &items[value->count++];

		*item = (struct item){ name, KIND_UINT, { .num = tally.count } };
		if (tally.max == VALUE_UNKNOWN)
			continue;
		if (field->flags & FIELD_TEXT_ONLY) {
			*item = (struct item){ name, KIND_TEXT, { .text = text } };
			text += snprintf(text, FRACTION_SIZE, "%llu/%llu", tally.count, tally.max) +
				1;
		} else {
			items[value->count++] =
				(struct item){ text, KIND_UINT, { .num = tally.max } };
			text = stpcpy(stpcpy(text, name), MAX_SUFFIX) + 1;
		}
	}
	return value->count;
}

static const struct field fields[] = {
	HEAD_INDEX,
	{ "counts", KIND_PAIRS, SUMMARY, FIELD_ON_REQUEST, .get = object_get_summary,
	  .help = "objects of each kind" },
	{ "fractions", KIND_PAIRS, SUMMARY, FIELD_TEXT_ONLY, .get = get_kinds,
	  .help = "the same, each with its maximum if the kernel tells" },
	{ "kinds", KIND_PAIRS, SUMMARY, FIELD_JSON_ONLY, .get = get_kinds, .help = "likewise" },
};
static const struct schema schema = SCHEMA("summary", fields, object_get);

struct summary {
	struct sink *sink;
	bool with_driver_qps;
};

static int fetch(struct session *session, const struct device *device, bool with_driver_qps,
		 struct object *object)
{
	const struct question question = { SOURCE_SUMMARY, device,
					   .with_driver_qps = with_driver_qps };

	return as_refusal(object_fetch(object, session, &question), "cannot read the objects of %s",
			  device->name);
}

static int put_summary(struct session *session, const struct device *device, void *context)
{
	const struct summary *summary = context;
	struct object object;
	int err;

	if (!summary->with_driver_qps)
		warn_of_driver_qps(session, device);
	err = fetch(session, device, summary->with_driver_qps, &object);
	return err ?: sink_put(summary->sink, &schema, &object);
}

int resource_summary(struct session *session, const struct scope *scope, bool with_driver_qps,
		     struct sink *sink)
{
	struct summary summary = { sink, with_driver_qps };

	return for_each_device(session, scope, put_summary, &summary);
}

int resource_tally(struct session *session, const struct device *device,
		   const struct resource *resource, bool with_driver_qps, struct tally *tally)
{
	struct object object;
	const int err = fetch(session, device, with_driver_qps, &object);
	struct span entries = attr_payload(err ? NULL : object_attr(&object, SUMMARY));
	const char *name;

	while (next_kind(&entries, &name, tally))
		if (!strcmp(name, resource->schema.name))
			return 0;
	*tally = (struct tally){ VALUE_UNKNOWN, VALUE_UNKNOWN };
	return err;
}

void warn_of_driver_qps(struct session *session, const struct device *device)
{
	const struct driver *driver = driver_of(session, device);
	struct tally plain, all;

	if (!driver->has_driver_qps || resource_tally(session, device, &resource_qp, true, &all) ||
	    resource_tally(session, device, &resource_qp, false, &plain) ||
	    all.count == VALUE_UNKNOWN)
		return;
	if (all.count > plain.count + driver->own_driver_qps)
		warning("the QPs of %s whose type is the driver's own are left out; add -dd to see them",
			device->name);
}
