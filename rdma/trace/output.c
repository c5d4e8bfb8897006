// SPDX-License-Identifier: GPL-2.0-only
/* What the records of all tracers share. */
#include "out/bars.h"
#include "out/text.h"
#include "rdma/trace/processes.h"
#include "rdma/trace/tracer.h"

static const struct traced_owner *member_owner(const struct field *field, const void *data)
{
	return (const void *)((const char *)data + field->member.offset);
}

bool owner_get_pid(const struct field *field, const void *data, struct value *value)
{
	value->num = member_owner(field, data)->pid;
	return value->num;
}

bool owner_get_comm(const struct field *field, const void *data, struct value *value)
{
	const struct traced_owner *owner = member_owner(field, data);

	*value = (struct value){ .text = owner->comm, .num = !owner->host_pid };
	return owner->host_pid || *owner->comm;
}

bool owner_get_job(const struct field *field, const void *data, struct value *value)
{
	const struct process_facts *facts = processes_find(member_owner(field, data));

	value->text = facts ? facts->job : "";
	return *value->text;
}

bool owner_get_rank(const struct field *field, const void *data, struct value *value)
{
	const struct process_facts *facts = processes_find(member_owner(field, data));

	value->num = facts ? facts->rank : VALUE_UNKNOWN;
	return value->num != VALUE_UNKNOWN;
}

bool number_get(const struct field *field, const void *data, struct value *value)
{
	return member_get(field, data, value) && value->num != NO_NUMBER;
}

static bool is_shown(const struct printer *printer, const struct record *record,
		     const struct field *field)
{
	struct value value;

	return !(field->flags & hidden_flags(&printer->options)) &&
	       (field->absent || record_get(record, field, &value));
}

/* The record goes out in parts, so that each histogram stands under the fields before it. */
static void put_with_bars(struct printer *printer, const struct schema *schema, const void *data)
{
	const struct field *end = schema->fields + schema->count;
	struct schema part = *schema;
	const struct record record = { &part, data };
	bool has_text = false;

	for (const struct field *field = schema->fields; field < end; field++) {
		const struct histogram *histogram = record_histogram(&record, field);
		const bool has_bars = histogram && histogram_count(histogram);

		has_text = has_text || is_shown(printer, &record, field);
		if (!has_bars && field + 1 < end)
			continue;
		part.count = field + 1 - part.fields;
		if (has_text)
			text_put_record(printer->writer, &record, &printer->options);
		if (has_bars)
			put_bars(printer->writer, histogram, histogram_unit(field));
		printer->options.time = NULL;
		part.fields = field + 1;
		has_text = false;
	}
}

int trace_put(struct trace *trace, const struct schema *schema, const void *data, u64 time_ns)
{
	struct printer *printer = &trace->printer;

	printer_set_time(printer, trace->epoch_ns + time_ns);
	if (printer->options.format != FORMAT_TEXT || printer->options.oneline)
		return sink_put(&printer->sink, schema, data);
	put_with_bars(printer, schema, data);
	printer->count++;
	return writer_status(printer->writer);
}
