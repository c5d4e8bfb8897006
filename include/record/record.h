/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whatever the command prints is a record: some data, and a table of fields that
 * says how to read it. Filters, sorting, every output format, help and
 * completion work from that table alone.
 */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "base/parse.h"

/* How a value prints and compares. The comments give text, then JSON. */
enum kind {
	KIND_UINT,
	KIND_INT,
	KIND_HEX,	  /* 0x2af, "2af" */
	KIND_HEX_NUMBER,  /* 0x2af, 687 */
	KIND_BOOL,	  /* on, true */
	KIND_GUID,	  /* 00a7:eaff:fe6b:fb25 */
	KIND_ENUM,	  /* a name from field->names */
	KIND_FLAGS,	  /* the names of the bits that are set */
	KIND_BYTES,	  /* 1.5MiB, 1572864 */
	KIND_NANOSECONDS, /* 12.3us, 12300 */
	KIND_REAL,
	KIND_TEXT,     /* a name: one word in text, whatever it holds */
	KIND_PROSE,    /* text that keeps its spaces */
	KIND_OWNER,    /* a name; in brackets in text if @num says it is the kernel's */
	KIND_ENDPOINT, /* the address in @text, the port in @num */
	KIND_RANGES,   /* 18-19,21, ["18-19","21"] */
	KIND_NUMBERS,  /* also held as ranges: 18,19,21, [18,19,21] */
	KIND_BLOB,
	KIND_LIST,   /* items without names */
	KIND_OBJECT, /* items with names, nested in JSON */
	KIND_PAIRS,  /* items with names, as if they were fields of the record */
};

struct value {
	union {
		u64 num;
		double real;
	};
	union {
		const char *text;
		const struct range *ranges;
		const struct item *items;
		const u8 *bytes;
	};
	size_t count; /* of ranges, items or bytes */
};

struct item {
	const char *name;
	enum kind kind; /* one that needs no names */
	struct value value;
};

/* Names by value or by bit; holes are NULL. */
struct names {
	const char *const *table;
	size_t count;
	const char *unknown;
};

#define NAMES(array, for_unknown) (&(const struct names){ array, ARRAY_SIZE(array), for_unknown })

enum field_flag {
	FIELD_ON_REQUEST = BIT(0),    /* only for filters, `fields` and the like */
	FIELD_DETAIL = BIT(1),	      /* shown with -d */
	FIELD_TEXT_DETAIL = BIT(2),   /* always in JSON; in text with -d */
	FIELD_DRIVER_DETAIL = BIT(3), /* shown with -dd */
	FIELD_JSON_ONLY = BIT(4),
	FIELD_TEXT_ONLY = BIT(5),
	FIELD_WRAP = BIT(6),	/* pairs: start a new line after 80 columns of numbers */
	FIELD_CGROUP = BIT(7),	/* a filter takes any spelling, and also matches those below */
	FIELD_PRECISE = BIT(8), /* a real: more than one decimal in text */
	FIELD_COUNTER = BIT(9), /* it only runs up; implied by a metric that is a counter */
	FIELD_VARIES = BIT(10), /* even among hosts that are alike, so diff ignores it */

	FIELD_IN_RATES = BIT(11), /* though on request elsewhere */
	FIELD_JOB = BIT(12),	  /* it is KIND:ID, and a filter may leave out the kind */
};

/* A counter if its name ends in "_total", and otherwise a gauge. Known by its address. */
struct metric {
	const char *name;
	const char *help;
	const char *label; /* tells apart the fields that share it */
};

#define METRIC(name, help) .metric = (&(const struct metric){ name, help })

/* Where member_get() finds a value in a struct. */
struct member {
	u16 offset, size;
	bool is_pointer;
};

#define MEMBER(type, name) \
	.member = { offsetof(type, name), sizeof(((type *)0)->name),         \
		    _Generic(&((type *)0)->name, char **: true, const char **: true, \
			     default: false) }

/* Names a field so that the compiler checks it: { .attr = ATTR } or { MEMBER(type, name) }. */
struct field_id {
	u16 attr;
	struct member member;
};

struct field;

/* Returns false if @data has no such value. *@value lasts until the next call. */
typedef bool field_getter(const struct field *field, const void *data, struct value *value);

struct field {
	const char *name;
	enum kind kind;
	u16 attr; /* for the getter: a netlink attribute, say */
	u16 flags;
	const char *help;
	const struct names *names;
	struct member member;
	field_getter *get;   /* if not the schema's */
	field_getter *alias; /* a second value that satisfies a filter */

	/* Of pairs. With a prefix, `fields` can pick one by any name that begins with it. */
	const char *prefix;
	const char *picked;	 /* that name; a comma may end it */
	field_getter *get_pairs; /* then gives them all */

	/* An unsigned figure with a metric is exported, and gets a column in top. */
	const struct metric *metric;
	const char *series; /* the value of the metric's label, if not the field's name */
	bool adds_up;	    /* over records that come and go; a limit or a counter does not */

	/* Text layout, where it is not "NAME VALUE ". A newline also indents. */
	const char *before, *after, *separator;
	const char *absent;  /* printed in place of a missing value */
	const char *heading; /* in a table, if not the name in capitals */
};

struct schema {
	const char *name;
	const struct field *fields;
	size_t count;
	field_getter *get;
};

#define SCHEMA(schema_name, table, getter)                                            \
	{                                                                             \
		.name = (schema_name), .fields = (table), .count = ARRAY_SIZE(table), \
		.get = (getter)                                                       \
	}

struct record {
	const struct schema *schema;
	const void *data;
};

static inline bool record_get(const struct record *record, const struct field *field,
			      struct value *value)
{
	return (field->get ? field->get : record->schema->get)(field, record->data, value);
}

/*
 * The getter for records that are structs. A NULL or empty string and
 * VALUE_UNKNOWN count as absent.
 */
bool member_get(const struct field *field, const void *data, struct value *value);

/* The same, but zero is absent too. */
field_getter member_get_nonzero;

/* The first field that fits, or NULL. Names are for what the user typed; code goes by ids. */
const struct field *schema_find(const struct schema *schema, const char *name);
const struct field *schema_field(const struct schema *schema, struct field_id id);
/* The value of the field that reads @attr, which the schema must have. */
struct value record_attr(const struct record *record, u16 attr);
/* Of @count records; VALUE_UNKNOWN if it does not add up, or a part is unknown. */
u64 field_sum(const struct field *field, const struct record *records, size_t count);
bool metric_is_counter(const struct metric *metric);

static inline bool field_is_counter(const struct field *field)
{
	return field->flags & FIELD_COUNTER || (field->metric && metric_is_counter(field->metric));
}

/* The number called @name among @pairs, or VALUE_UNKNOWN. */
u64 items_number(const struct value *pairs, const char *name);
const char *names_lookup(const struct names *names, u64 value);

/* Takes a stream of records. A failure stops the stream. */
struct sink {
	int (*put)(struct sink *sink, const struct record *record);
};

static inline int sink_put(struct sink *sink, const struct schema *schema, const void *data)
{
	return sink->put(sink, &(const struct record){ schema, data });
}

#endif
