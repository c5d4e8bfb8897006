// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "out/text.h"
#include "rdma/diff/report.h"

#define AT(member) MEMBER(struct difference, member)

struct difference {
	const char *subject, *field;
	const struct variant *value, *usual;
	const char *value_text, *usual_text, *host_ranges;
	struct item *hosts;
	u64 usual_count;
};

/* As a pair, since its kind is that of the field compared. */
static bool get_variant(const struct field *field, const void *data, struct value *value)
{
	const struct variant *variant =
		*(const struct variant *const *)((const char *)data + field->member.offset);
	static struct item item;

	item = variant->item;
	item.name = field->name;
	*value = (struct value){ .items = &item, .count = 1 };
	return variant->is_present;
}

static bool get_hosts(const struct field *field, const void *data, struct value *value)
{
	const struct difference *difference = data;

	*value = (struct value){ .items = difference->hosts,
				 .count = difference->value->host_count };
	return true;
}

static const struct field fields[] = {
	{ "subject", KIND_PROSE, AT(subject), .help = "the host, a device, a port or a process" },
	{ "field", KIND_TEXT, AT(field), .help = "what differs" },
	{ "value", KIND_PAIRS, AT(value), .flags = FIELD_JSON_ONLY, .get = get_variant,
	  .help = "what the few have" },
	{ "value_text", KIND_PROSE, AT(value_text), .flags = FIELD_TEXT_ONLY, .heading = "VALUE",
	  .absent = "-", .help = "the same in text" },
	{ "hosts", KIND_LIST, .flags = FIELD_JSON_ONLY, .get = get_hosts, .help = "those hosts" },
	{ "host_ranges", KIND_TEXT, AT(host_ranges), .heading = "HOSTS",
	  .help = "the same, folded" },
	{ "usual", KIND_PAIRS, AT(usual), .flags = FIELD_JSON_ONLY, .get = get_variant,
	  .help = "what most have" },
	{ "usual_text", KIND_PROSE, AT(usual_text), .flags = FIELD_TEXT_ONLY, .heading = "USUAL",
	  .absent = "-", .help = "the same in text" },
	{ "usual_count", KIND_UINT, AT(usual_count), .heading = "ON",
	  .help = "how many those are" },
};

const struct schema difference_schema = SCHEMA("difference", fields, member_get);

static const char *as_text(const struct variant *variant, struct writer *text)
{
	if (!variant->is_present || variant->item.kind == KIND_TEXT)
		return variant->item.value.text;
	text_put_value(text, &(const struct field){ .kind = variant->item.kind },
		       &variant->item.value);
	return writer_string(text);
}

static int put_difference(struct difference *difference, const char **names, struct sink *sink)
{
	struct writer value = WRITER_TO_MEMORY, usual = WRITER_TO_MEMORY, ranges = WRITER_TO_MEMORY;
	const size_t count = difference->value->host_count;
	int err;

	put_hostlist(&ranges, names, count);
	for (size_t i = 0; i < count; i++)
		difference->hosts[i] = (struct item){ .kind = KIND_TEXT, .value.text = names[i] };
	difference->host_ranges = writer_string(&ranges);
	difference->value_text = as_text(difference->value, &value);
	difference->usual_text = as_text(difference->usual, &usual);
	err = writer_status(&ranges) ?: sink_put(sink, &difference_schema, difference);
	writer_free(&value);
	writer_free(&usual);
	writer_free(&ranges);
	return err;
}

static int report_variant(const struct variant *variant, const struct variant *usual,
			  const char *const *all_names, struct sink *sink)
{
	struct difference difference = {
		variant->facet->subject,
		variant->facet->field,
		variant,
		usual,
		.hosts = calloc(variant->host_count, sizeof(struct item)),
		.usual_count = usual->host_count,
	};
	const char **names = calloc(variant->host_count, sizeof(*names));
	int err;

	for (size_t i = 0; names && i < variant->host_count; i++)
		names[i] = all_names[variant->hosts[i]];
	err = names && difference.hosts ? put_difference(&difference, names, sink) :
					  error_no_memory();
	free(difference.hosts);
	free(names);
	return err;
}

int report_facet(const struct facet *facet, const char *const *names, struct sink *sink)
{
	const struct variant *usual = facet_usual(facet);
	int err = 0;

	/* Processes of one name may differ on a host, and do so alike on all. */
	for (size_t i = 0; i < facet->variant_count && !err; i++)
		if (facet->variants[i] != usual &&
		    facet->variants[i]->host_count < facet->host_count)
			err = report_variant(facet->variants[i], usual, names, sink);
	return err;
}
