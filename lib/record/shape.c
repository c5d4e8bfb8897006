// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "record/shape.h"

/* Stops the source once the limit is reached; it is no failure. */
#define LIMIT_REACHED (-ECANCELED)

struct choice {
	const struct schema *from;
	struct schema *to;
	bool only_scalars;
};

static const struct field *find_field(const struct schema *schema, const char *name, bool scalar)
{
	const struct field *field = schema_find(schema, name);

	if (!field)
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

static int choose_field(const char *name, void *context)
{
	const struct choice *choice = context;
	const struct field *field = find_field(choice->from, name, choice->only_scalars);
	struct field *fields = (struct field *)choice->to->fields, *copy;

	if (!field)
		return -EINVAL;
	if (schema_find(choice->to, name))
		return error_set(EINVAL, "field '%s' is given twice", name);
	copy = array_add(fields, choice->to->count);
	if (!copy)
		return -ENOMEM;
	*copy = plain_field(field);
	choice->to->fields = fields;
	return 0;
}

/* @to reads the same data as @from does. */
static int choose_fields(const char *what, const char *names, struct choice choice)
{
	*choice.to = (struct schema){ .name = choice.from->name, .get = choice.from->get };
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
	return err;
}

int shaper_finish(struct shaper *shaper, int status)
{
	if (!status && shaper->groups)
		status = grouper_flush(&shaper->grouper, after_grouping(shaper));
	if (!status && shaper->sorts)
		status = sorter_flush(&shaper->sorter, shaper->output);
	return status == LIMIT_REACHED && !shaper->room ? 0 : status;
}

void shaper_free(struct shaper *shaper)
{
	sorter_free(&shaper->sorter);
	grouper_free(&shaper->grouper);
	free((struct field *)shaper->chosen.fields);
	free((struct field *)shaper->by.fields);
}
