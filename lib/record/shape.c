// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"
#include "record/rate.h"
#include "record/shape.h"

/* Stops the source once the limit is reached; it is no failure. */
#define LIMIT_REACHED (-ECANCELED)

struct choice {
	const struct schema *from;
	struct schema *to;
	bool only_scalars;
	const char *rest; /* of the list, from the name at hand */
};

/* By its name, or as a table heads its column. */
static const struct field *find_named(const struct schema *schema, const char *name)
{
	const struct field *found = schema_find(schema, name);

	for (size_t i = 0; !found && i < schema->count; i++)
		if (schema->fields[i].heading && !strcasecmp(schema->fields[i].heading, name))
			found = &schema->fields[i];
	for (size_t i = 0; !found && i < schema->count; i++)
		if (!strcasecmp(schema->fields[i].name, name))
			found = &schema->fields[i];
	return found;
}

static const struct field *find_pairs(const struct schema *schema, const char *name)
{
	array_for_each(field, schema->fields, schema->count)
		if (field->prefix && starts_with(name, field->prefix))
			return field;
	return NULL;
}

/* A counter and its rate go by either name. */
static size_t stem_length(const char *name)
{
	const size_t length = strcspn(name, ","), suffix = strlen(RATE_SUFFIX);

	return length > suffix && starts_with(name + length - suffix, RATE_SUFFIX) ?
		       length - suffix :
		       length;
}

static bool is_same_pair(const char *a, const char *b)
{
	return stem_length(a) == stem_length(b) && !strncmp(a, b, stem_length(a));
}

static bool get_picked(const struct field *field, const void *data, struct value *value)
{
	if (!field->get_pairs(field, data, value))
		return false;
	for (size_t i = 0; i < value->count; i++) {
		if (is_same_pair(value->items[i].name, field->picked)) {
			*value = (struct value){ .items = &value->items[i], .count = 1 };
			return true;
		}
	}
	return false;
}

static const struct field *find_field(const struct schema *schema, const char *name, bool scalar)
{
	const struct field *field = find_named(schema, name);

	if (!field && find_pairs(schema, name))
		error_format("error: ",
			     "'%s' can be shown with 'fields', but not sorted or counted by", name);
	else if (!field)
		error_format("error: ", "%s has no field '%s'; add 'help' for a list", schema->name,
			     name);
	else if (scalar && !field_is_scalar(field))
		error_format("error: ", "'%s' is a list, so it cannot be sorted or counted by",
			     name);
	else
		return field;
	return NULL;
}

/* Out of its usual place, a field prints as "NAME VALUE", and whatever the options. */
static struct field plain_field(const struct field *field)
{
	struct field plain = *field;

	plain.flags = 0;
	plain.before = plain.after = plain.separator = plain.absent = NULL;
	return plain;
}

static int take_field(const struct choice *choice, const char *name, struct field *taken)
{
	const bool may_pick = !choice->only_scalars && !find_named(choice->from, name);
	const struct field *pairs = may_pick ? find_pairs(choice->from, name) : NULL;
	const struct field *field = pairs ?: find_field(choice->from, name, choice->only_scalars);

	if (!field)
		return -EINVAL;
	*taken = plain_field(field);
	if (pairs) {
		taken->picked = choice->rest;
		taken->get_pairs = pairs->get ?: choice->from->get;
		taken->get = get_picked;
	}
	return 0;
}

/* All of the pairs include any one of them. */
static bool overlap(const struct field *a, const struct field *b)
{
	return !strcmp(a->name, b->name) &&
	       (!a->picked || !b->picked || is_same_pair(a->picked, b->picked));
}

static int choose_field(const char *name, void *context)
{
	struct choice *choice = context;
	struct field *fields = (struct field *)choice->to->fields, *copy, taken;
	const int err = take_field(choice, name, &taken);

	if (err)
		return err;
	choice->rest += strlen(name) + 1;
	array_for_each(earlier, fields, choice->to->count)
		if (overlap(earlier, &taken))
			return error_set(EINVAL, "field '%s' is given twice", name);
	copy = array_add(fields, choice->to->count);
	if (!copy)
		return -ENOMEM;
	*copy = taken;
	choice->to->fields = fields;
	return 0;
}

/* @to reads the same data as @from does. */
static int choose_fields(const char *what, const char *names, struct choice choice)
{
	*choice.to = (struct schema){ .name = choice.from->name, .get = choice.from->get };
	choice.rest = names;
	return names ? parse_list(what, names, choose_field, &choice) : 0;
}

static int take_first(struct sink *sink, const struct record *record)
{
	struct shaper *shaper = container_of(sink, struct shaper, take_first);
	const int err = shaper->output->put(shaper->output, record);

	return err ?: --shaper->room ? 0 : LIMIT_REACHED;
}

static int put_chosen(struct sink *sink, const struct record *record)
{
	struct shaper *shaper = container_of(sink, struct shaper, choose);

	return sink_put(&shaper->take_first, &shaper->chosen, record->data);
}

static struct sink *after_grouping(struct shaper *shaper)
{
	if (shaper->sorts)
		return &shaper->sorter.sink;
	if (shaper->chosen.count)
		return &shaper->choose;
	return shaper->room == UINT64_MAX ? shaper->output : &shaper->take_first;
}

void shaper_notice(struct shaper *shaper, const struct record *record)
{
	struct value value;

	shaper->has_noticed = true;
	for (u64 rest = shaper->unseen; rest; rest &= rest - 1)
		if (record_get(record, &shaper->chosen.fields[__builtin_ctzll(rest)], &value))
			shaper->unseen &= ~BIT(__builtin_ctzll(rest));
}

int shaper_check_picks(const struct shaper *shaper)
{
	const char *name;

	if (!shaper->has_noticed || !shaper->unseen)
		return 0;
	name = shaper->chosen.fields[__builtin_ctzll(shaper->unseen)].picked;
	return error_set(EINVAL, "no record has the field '%.*s'", (int)strcspn(name, ","), name);
}

static int notice_and_put(struct sink *sink, const struct record *record)
{
	struct shaper *shaper = container_of(sink, struct shaper, notice);
	struct sink *next = after_grouping(shaper);

	shaper_notice(shaper, record);
	return next->put(next, record);
}

static int init_sorting(struct shaper *shaper, const struct shape *shape,
			const struct schema *schema)
{
	/* Groups come largest first, unless another order is asked for. */
	const char *name = shape->sort ?: shape->count ? "count" : NULL;
	const struct field *key = name ? find_field(schema, name, true) : NULL;

	if (!key)
		return name ? -EINVAL : 0;
	shaper->sorts = true;
	return sorter_init(&shaper->sorter, shape->fields ? &shaper->chosen : schema, key,
			   shape->descending || !shape->sort, shaper->room);
}

int shaper_init(struct shaper *shaper, const struct shape *shape, const struct schema *schema,
		struct sink *output)
{
	int err = 0;

	*shaper = (struct shaper){
		.notice.put = notice_and_put,
		.choose.put = put_chosen,
		.take_first.put = take_first,
		.output = output,
		.groups = shape->count,
		.room = shape->limit ?: UINT64_MAX,
	};
	if (shaper->groups) {
		err = choose_fields("by", shape->by, (struct choice){ schema, &shaper->by, true });
		err = err ?: grouper_init(&shaper->grouper, &shaper->by);
		schema = &shaper->grouper.type.schema;
	}
	if (!err)
		err = choose_fields("fields", shape->fields,
				    (struct choice){ schema, &shaper->chosen });
	err = err ?: init_sorting(shaper, shape, schema);
	shaper->input = shaper->groups ? &shaper->grouper.sink : after_grouping(shaper);
	for (size_t i = 0; i < min_u64(shaper->chosen.count, 64); i++)
		shaper->unseen |= shaper->chosen.fields[i].picked ? BIT(i) : 0;
	if (shaper->unseen && !shaper->groups)
		shaper->input = &shaper->notice;
	return err;
}

int shaper_finish(struct shaper *shaper, int status)
{
	if (!status && shaper->groups)
		status = grouper_flush(&shaper->grouper, after_grouping(shaper));
	if (!status && shaper->sorts)
		status = sorter_flush(&shaper->sorter, shaper->output);
	if (status == LIMIT_REACHED && !shaper->room)
		status = 0;
	if (!status && shaper_check_picks(shaper))
		warning("%s", error_reason());
	return status;
}

void shaper_free(struct shaper *shaper)
{
	sorter_free(&shaper->sorter);
	grouper_free(&shaper->grouper);
	free((struct field *)shaper->chosen.fields);
	free((struct field *)shaper->by.fields);
}
