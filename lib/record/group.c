// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "record/group.h"

static bool get_zero(const struct field *field, const void *data, struct value *value)
{
	value->num = 0;
	return true;
}

static const struct field count_field = { "count", KIND_UINT, .get = get_zero,
					  .help = "records in the group" };

static size_t key_count(const struct grouper *grouper)
{
	return grouper->type.schema.count - 1;
}

static u64 hash_keys(const struct grouper *grouper, const struct record *record)
{
	struct value value;
	u64 hash = 0;

	for (size_t i = 0; i < key_count(grouper); i++)
		if (record_get(record, grouper->type.sources[i], &value))
			hash = value_hash(hash + i, grouper->type.sources[i], &value);
	return hash;
}

static bool belongs_to(const struct grouper *grouper, const struct record *record,
		       const struct row *group)
{
	for (size_t i = 0; i < key_count(grouper); i++) {
		const struct field *field = grouper->type.sources[i];
		struct value value;
		const bool is_present = record_get(record, field, &value);

		if (is_present != group->cells[i].is_present ||
		    (is_present && value_compare(field, &value, &group->cells[i].value)))
			return false;
	}
	return true;
}

static struct row *add_group(struct grouper *grouper, const struct record *record, u64 hash)
{
	struct row *group = row_copy(&grouper->type, record);
	struct row **slot = group ? array_add(grouper->rows, grouper->count) : NULL;

	if (!slot) {
		row_free(&grouper->type, group);
		return NULL;
	}
	*slot = group;
	group->next = map_get(&grouper->by_hash, hash);
	return map_put(&grouper->by_hash, hash, group) ? NULL : group;
}

static int count_record(struct sink *sink, const struct record *record)
{
	struct grouper *grouper = container_of(sink, struct grouper, sink);
	const u64 hash = hash_keys(grouper, record);
	struct row *group = map_get(&grouper->by_hash, hash);

	while (group && !belongs_to(grouper, record, group))
		group = group->next;
	group = group ?: add_group(grouper, record, hash);
	if (!group)
		return -ENOMEM;
	group->cells[key_count(grouper)].value.num++;
	return 0;
}

int grouper_init(struct grouper *grouper, const struct schema *by)
{
	int err = 0;

	*grouper = (struct grouper){ .sink.put = count_record, .type.schema.name = "count" };
	for (size_t i = 0; i < by->count && !err; i++)
		err = row_type_add(&grouper->type, &by->fields[i], 0);
	return err ?: row_type_add(&grouper->type, &count_field, 0);
}

int grouper_flush(struct grouper *grouper, struct sink *next)
{
	const struct record nothing = { &grouper->type.schema, NULL };
	int err = 0;

	if (!key_count(grouper) && !grouper->count && !add_group(grouper, &nothing, 0))
		return -ENOMEM;
	for (size_t i = 0; i < grouper->count && !err; i++)
		err = sink_put(next, &grouper->type.schema, grouper->rows[i]);
	return err;
}

void grouper_free(struct grouper *grouper)
{
	while (grouper->count)
		row_free(&grouper->type, grouper->rows[--grouper->count]);
	free(grouper->rows);
	map_clear(&grouper->by_hash, NULL);
	row_type_free(&grouper->type);
}
