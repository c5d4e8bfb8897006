// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's tables of objects, with its way of dumping them. */
#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "tests/cli/fake/fake.h"

#define ATTR(name) RDMA_NLDEV_ATTR_##name
#define TRACKED(kind, id) \
	RDMA_NLDEV_CMD_RES_##kind##_GET, ATTR(RES_##kind), ATTR(RES_##kind##_ENTRY), ATTR(RES_##id)

/* What older headers lack is in digits. */
const struct kind kinds[KIND_COUNT] = {
	{ "pd", TRACKED(PD, PDN) },
	{ "cq", TRACKED(CQ, CQN) },
	{ "qp", TRACKED(QP, LQPN), .has_port = true, .reuses_ids = true },
	{ "cm_id", TRACKED(CM_ID, CM_IDN), .has_port = true },
	{ "mr", TRACKED(MR, MRN) },
	{ "ctx", 22, 86, 87, ATTR(RES_CTXN) },
	{ "srq", 23, 88, 89, 90 },
	{ "counter", RDMA_NLDEV_CMD_STAT_GET, ATTR(STAT_COUNTER), ATTR(STAT_COUNTER_ENTRY),
	  ATTR(STAT_COUNTER_ID), .has_port = true, .reuses_ids = true },
};

/* A deleted object comes back under its old id, or if ids only count up, under a new one. */
void table_churn(struct table *table, const struct kind *kind)
{
	for (unsigned int i = 0; i < scene.churn && table->count; i++) {
		struct entry *entry = &table->entries[rand_r(&scene.seed) % table->count];
		struct entry reborn = *entry;

		if (!entry->is_transient)
			continue;
		if (kind->reuses_ids || !entry->is_absent) {
			entry->is_absent = !entry->is_absent;
			continue;
		}
		entry->is_transient = reborn.is_absent = false;
		reborn.id = table->entries[table->count - 1].id + 1;
		*array_add(table->entries, table->count) = reborn;
	}
}

static void put_entry(const struct entry *entry, const struct kind *kind, struct writer *reply)
{
	/* The management QPs are filed under their port. */
	const u32 number = kind->id_attr == ATTR(RES_LQPN) ? entry->id & 0xffffff : entry->id;

	put_attr(reply, kind->id_attr, &number, sizeof(number));
	put_bytes(reply, entry->attrs.data, entry->attrs.length);
}

static int compare_id(const void *id, const void *entry)
{
	return compare_u64(*(const u64 *)id, ((const struct entry *)entry)->id);
}

int table_look_up(const struct table *table, const struct kind *kind, struct span request,
		  struct writer *reply)
{
	const u64 port = attr_number_or(span_find(request, ATTR(PORT_INDEX)), 0);
	const struct entry *entry = NULL;
	u64 id;

	if (!attr_number(span_find(request, kind->id_attr), &id) || !port == kind->has_port)
		return EINVAL;
	if (table->count)
		entry = bsearch(&id, table->entries, table->count, sizeof(*entry), compare_id);
	if (!entry || entry->is_absent)
		return ENOENT;
	if (port != attr_number_or(span_find(entry->attrs, ATTR(PORT_INDEX)), 0))
		return EAGAIN;
	put_entry(entry, kind, reply);
	return reply->length > SMALL_DATAGRAM ? EMSGSIZE : 0;
}

static bool is_hidden(const struct entry *entry, struct span request)
{
	struct attrs attrs;

	if (scene.shows_driver_qps || span_find(request, NLDEV_ATTR_DRIVER_DETAILS))
		return false;
	attrs_parse(&attrs, entry->attrs);
	return attr_number_or(attrs.by_type[ATTR(RES_TYPE)], 0) == QP_TYPE_DRIVER;
}

bool table_dump(const struct table *table, const struct kind *kind, struct span request,
		size_t *position, size_t room, struct writer *reply)
{
	const size_t nest = begin_nest(reply, kind->table_attr);
	bool found_any = false;
	size_t passed = 0;

	for (size_t i = 0; i < table->count; i++) {
		const struct entry *entry = &table->entries[i];
		size_t start;

		if (entry->is_absent || passed++ < *position)
			continue;
		if (!is_hidden(entry, request)) {
			found_any = true;
			start = begin_nest(reply, kind->entry_attr);
			put_entry(entry, kind, reply);
			end_nest(reply, start);
			if (reply->length > room) {
				reply->length = start;
				break;
			}
		}
		++*position;
	}
	end_nest(reply, nest);
	return found_any;
}

void put_summary(const struct fake_device *device, struct span request, struct writer *reply)
{
	const size_t summary = begin_nest(reply, ATTR(RES_SUMMARY));

	for (size_t i = 0; kinds[i].command != RDMA_NLDEV_CMD_STAT_GET; i++) {
		const size_t entry = begin_nest(reply, ATTR(RES_SUMMARY_ENTRY));
		u64 count = 0;

		for (size_t j = 0; j < device->tables[i].count; j++)
			count += !device->tables[i].entries[j].is_absent &&
				 !is_hidden(&device->tables[i].entries[j], request);
		put_text_attr(reply, ATTR(RES_SUMMARY_ENTRY_NAME), kinds[i].name);
		put_attr(reply, ATTR(RES_SUMMARY_ENTRY_CURR), &count, sizeof(count));
		if (scene.tells_maxima)
			put_attr(reply, NLDEV_ATTR_RES_SUMMARY_ENTRY_MAX, &(u64){ BIT(24) },
				 sizeof(u64));
		end_nest(reply, entry);
	}
	end_nest(reply, summary);
}
