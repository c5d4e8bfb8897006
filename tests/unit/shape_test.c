// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filter, group, sort and limit on seeded random records, against a plain model.
 * A field has few values, listed in order, so the model knows only their places.
 */
#include "record/filter.h"
#include "record/shape.h"
#include "tests/unit/unit.h"

#define ROUNDS 5000
#define MAX_SAMPLES 60
#define MAX_CHOICES 4
#define ABSENT MAX_CHOICES
#define NO_COLUMN (-1)

#define expect(condition)                                          \
	do {                                                       \
		if (!(condition))                                  \
			fail_msg("seed %u: %s", seed, #condition); \
	} while (0)

struct column {
	struct field field;
	bool takes_ranges;
	struct choice {
		const char *word; /* for a filter */
		struct value value;
	} choices[MAX_CHOICES];
};

static field_getter get_first_column;
static const char *const states[] = { "RESET", [2] = "READY", "ERR" };

/* clang-format off */
#define NUMBER(number) { #number, { .num = (number) } }
#define TEXT(string, number) { string, { .text = (string), .num = (number) } }
#define NUMBERS true, { NUMBER(0), NUMBER(0x2af), NUMBER(4294967296), NUMBER(0xfffffffffffffff0) }
#define LIST(word, a, b, c) { word, { .ranges = (const struct range[]){ { a, a }, { b, c } }, .count = 2 } }
#define LISTS true, { LIST("1", 1, 3, 5), LIST("13", 11, 13, 15), LIST("25", 21, 23, 25) }

static const struct column columns[] = {
	{ { "uint", KIND_UINT }, NUMBERS },
	{ { "aliased", KIND_UINT, .alias = get_first_column }, NUMBERS },
	{ { "hex", KIND_HEX }, NUMBERS },
	{ { "hex-number", KIND_HEX_NUMBER }, NUMBERS },
	{ { "bytes", KIND_BYTES }, NUMBERS },
	{ { "nanoseconds", KIND_NANOSECONDS }, NUMBERS },
	{ { "guid", KIND_GUID }, NUMBERS },
	{ { "int", KIND_INT }, false, { NUMBER(-9), NUMBER(-1), NUMBER(0), NUMBER(3) } },
	{ { "real", KIND_REAL }, false,
	  { { "", { .real = -2 } }, { "", { .real = -0.5 } }, { "", { .real = 0.25 } } } },
	{ { "bool", KIND_BOOL }, false, { { "off", { { 0 } } }, { "ON", { { 1 } } } } },
	{ { "enum", KIND_ENUM, .names = NAMES(states, "?") }, false,
	  { { "reset", { { 0 } } }, { "READY", { { 2 } } }, { "Err", { { 3 } } } } },
	{ { "text", KIND_TEXT }, false, { TEXT("A", 0), TEXT("a", 0), TEXT("a2", 0), TEXT("a10", 0) } },
	{ { "path", KIND_TEXT, 0, FIELD_CGROUP }, false, { TEXT("/a", 0), TEXT("/a/b", 0), TEXT("/ab", 0) } },
	{ { "prose", KIND_PROSE }, false, { TEXT("a b", 0), TEXT("b", 0) } },
	{ { "owner", KIND_OWNER }, false, { TEXT("a", 0), TEXT("a", 1), TEXT("b", 0) } },
	{ { "endpoint", KIND_ENDPOINT }, false,
	  { TEXT("192.0.2.9", 7), TEXT("192.0.2.9", 80), TEXT("192.0.2.10", 1), TEXT("fe80::1", 1) } },
	{ { "ranges", KIND_RANGES }, LISTS },
	{ { "numbers", KIND_NUMBERS }, LISTS },
};
/* clang-format on */

#define COLUMNS ((int)ARRAY_SIZE(columns))

/* A record, or a group of them. */
struct sample {
	int places[COLUMNS];
	u64 count;
};

struct samples {
	struct sample list[MAX_SAMPLES];
	size_t count;
};

struct results {
	struct sink sink;
	struct samples samples;
};

static unsigned int seed;
static struct field fields[COLUMNS];

static int pick(int count)
{
	return random() % count;
}

static int pick_place(int column)
{
	int place;

	do
		place = pick(MAX_CHOICES);
	while (!columns[column].choices[place].word);
	return place;
}

static int pick_column(bool (*is_fit)(const struct field *field))
{
	int column;

	do
		column = pick(COLUMNS);
	while (!is_fit(&fields[column]));
	return column;
}

static bool is_list(enum kind kind)
{
	return kind == KIND_RANGES || kind == KIND_NUMBERS;
}

/* Like a real getter's, the text lasts only until the next call. */
static bool get(const struct field *field, const void *data, struct value *value)
{
	const int place = ((const struct sample *)data)->places[field->attr];
	static char text[16];

	if (place == ABSENT)
		return false;
	*value = columns[field->attr].choices[place].value;
	if (value->text && !is_list(field->kind))
		value->text = memcpy(text, value->text, strlen(value->text) + 1);
	return true;
}

static bool get_first_column(const struct field *field, const void *data, struct value *value)
{
	return get(&fields[0], data, value);
}

static const struct schema schema = SCHEMA("sample", fields, get);

static int place_of(const struct record *record, const struct column *column)
{
	const struct field *field = schema_find(record->schema, column->field.name);
	struct value value;

	if (!field || field->flags & FIELD_ON_REQUEST || !record_get(record, field, &value))
		return ABSENT;
	for (int place = 0; place < MAX_CHOICES && column->choices[place].word; place++) {
		const struct value *known = &column->choices[place].value;

		if (is_list(field->kind) ?
			    !memcmp(value.ranges, known->ranges,
				    known->count * sizeof(struct range)) :
			    value.num == known->num &&
				    (!known->text || !strcmp(value.text, known->text)))
			return place;
	}
	fail_msg("seed %u: %s has a value that no record had", seed, field->name);
	return ABSENT;
}

static int collect(struct sink *sink, const struct record *record)
{
	struct samples *samples = &container_of(sink, struct results, sink)->samples;
	const struct field *count = schema_find(record->schema, "count");
	struct sample *sample = &samples->list[samples->count++];
	struct value value;

	for (int i = 0; i < COLUMNS; i++)
		sample->places[i] = place_of(record, &columns[i]);
	if (count && !(count->flags & FIELD_ON_REQUEST) && record_get(record, count, &value))
		sample->count = value.num;
	return 0;
}

static void make_samples(struct samples *samples)
{
	*samples = (struct samples){ .count = pick(MAX_SAMPLES) };
	for (size_t i = 0; i < samples->count; i++)
		for (int column = 0; column < COLUMNS; column++)
			samples->list[i].places[column] = pick(6) ? pick_place(column) : ABSENT;
}

/* Add a word or a range to @list, and return the places that it allows, as bits. */
static unsigned int add_item(struct writer *list, int column)
{
	const struct choice *choices = columns[column].choices;
	const int first = pick_place(column), last = pick_place(column);
	const char *word = choices[first].word;
	unsigned int allowed = 0;

	put_format(list, "%s%s", list->length ? "," : "", word);
	if (columns[column].takes_ranges && first < last) {
		put_format(list, "-%s", choices[last].word);
		return BIT(last + 1) - BIT(first);
	}
	for (int place = 0; place < MAX_CHOICES && choices[place].word; place++) {
		const char *other = choices[place].word;

		if (!strcmp(other, word) ||
		    (fields[column].flags & FIELD_CGROUP && starts_with(other, word) &&
		     other[strlen(word)] == '/'))
			allowed |= BIT(place);
	}
	return allowed;
}

static void add_condition(struct filter *filter, struct samples *model)
{
	const int column = pick_column(field_can_filter);
	struct writer list = WRITER_TO_MEMORY;
	unsigned int allowed = 0;
	size_t kept = 0;

	for (int items = 1 + pick(3); items; items--)
		allowed |= add_item(&list, column);
	expect(!filter_add(filter, &fields[column], writer_string(&list)));
	writer_free(&list);
	for (size_t i = 0; i < model->count; i++) {
		const int *places = model->list[i].places;

		if (allowed & BIT(places[column]) ||
		    (fields[column].alias && allowed & BIT(places[0])))
			model->list[kept++] = model->list[i];
	}
	model->count = kept;
}

/* Name the columns that are bits of @chosen, and blank the others. */
static void choose(struct samples *model, u64 chosen, struct writer *names)
{
	for (int column = 0; column < COLUMNS; column++) {
		if (chosen & BIT(column))
			put_format(names, "%s%s", names->length ? "," : "", fields[column].name);
		for (size_t i = 0; i < model->count && !(chosen & BIT(column)); i++)
			model->list[i].places[column] = ABSENT;
	}
}

static void group(struct samples *model, bool has_keys)
{
	struct samples groups = { .count = !has_keys };

	for (int column = 0; column < COLUMNS; column++)
		groups.list[0].places[column] = ABSENT;
	for (const struct sample *each = model->list; each < model->list + model->count; each++) {
		size_t i = 0;

		while (i < groups.count &&
		       memcmp(groups.list[i].places, each->places, sizeof(each->places)) != 0)
			i++;
		if (i == groups.count)
			groups.list[groups.count++] = *each;
		groups.list[i].count++;
	}
	*model = groups;
}

static s64 rank(const struct sample *sample, int key, bool descending)
{
	if (key == NO_COLUMN)
		return -(s64)sample->count;
	return descending && sample->places[key] != ABSENT ? -sample->places[key] :
							     sample->places[key];
}

/* By insertion, which is stable. Without a @key, the largest group comes first. */
static void sort(struct samples *model, int key, bool descending)
{
	for (size_t i = 1; i < model->count; i++) {
		const struct sample moved = model->list[i];
		size_t to = i;

		for (; to &&
		       rank(&model->list[to - 1], key, descending) > rank(&moved, key, descending);
		     to--)
			model->list[to] = model->list[to - 1];
		model->list[to] = moved;
	}
}

static void plan_groups(struct shape *shape, struct samples *model, struct writer *names)
{
	int key = NO_COLUMN;
	u64 by = 0;

	for (int keys = pick(4); keys; keys--) {
		key = pick_column(field_is_scalar);
		by |= BIT(key);
	}
	choose(model, by, names);
	group(model, by);
	key = pick(2) ? key : NO_COLUMN;
	*shape = (struct shape){ .count = true,
				 .by = by ? writer_string(names) : NULL,
				 .sort = key == NO_COLUMN ? NULL : fields[key].name,
				 .descending = pick(2) };
	sort(model, key, shape->descending);
}

static void plan_records(struct shape *shape, struct samples *model, struct writer *names)
{
	if (pick(4)) {
		const int key = pick_column(field_is_scalar);

		*shape = (struct shape){ .sort = fields[key].name, .descending = pick(2) };
		sort(model, key, shape->descending);
	}
	if (pick(2)) {
		choose(model, 1 + pick(BIT(COLUMNS) - 1), names);
		shape->fields = writer_string(names);
	}
}

static void run(const struct samples *input, const struct filter *filter, const struct shape *shape,
		struct sink *output)
{
	struct shaper shaper;
	int err = shaper_init(&shaper, shape, &schema, output);

	for (size_t i = 0; i < input->count && !err; i++)
		if (filter_matches(filter, &(const struct record){ &schema, &input->list[i] }))
			err = sink_put(shaper.input, &schema, &input->list[i]);
	expect(!shaper_finish(&shaper, err));
	shaper_free(&shaper);
}

static void play_round(void (*plan)(struct shape *, struct samples *, struct writer *))
{
	struct results results = { { collect } };
	struct writer names = WRITER_TO_MEMORY;
	struct samples input, model;
	struct filter filter = {};
	struct shape shape = {};

	srandom(seed);
	make_samples(&input);
	model = input;
	for (int conditions = pick(3); conditions; conditions--)
		add_condition(&filter, &model);
	plan(&shape, &model, &names);
	shape.limit = pick(2) ? pick(MAX_SAMPLES / 4) : 0;
	run(&input, &filter, &shape, &results.sink);

	expect(results.samples.count == min_u64(model.count, shape.limit ?: MAX_SAMPLES));
	for (size_t i = 0; i < results.samples.count; i++) {
		const struct sample *got = &results.samples.list[i], *wanted = &model.list[i];

		expect(!memcmp(got->places, wanted->places, sizeof(got->places)));
		expect(got->count == wanted->count);
	}
	filter_free(&filter);
	writer_free(&names);
}

static void records_are_filtered_sorted_and_cut_as_in_the_model(void **state)
{
	for (seed = 1; seed <= ROUNDS; seed++)
		play_round(plan_records);
}

static void groups_are_counted_sorted_and_cut_as_in_the_model(void **state)
{
	for (seed = 1; seed <= ROUNDS; seed++)
		play_round(plan_groups);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_are_filtered_sorted_and_cut_as_in_the_model),
		cmocka_unit_test(groups_are_counted_sorted_and_cut_as_in_the_model),
	};

	for (int i = 0; i < COLUMNS; i++) {
		fields[i] = columns[i].field;
		fields[i].attr = i;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
