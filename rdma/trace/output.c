// SPDX-License-Identifier: GPL-2.0-only
/* What the records of all tracers share. */
#include "out/bars.h"
#include "rdma/trace/tracer.h"

static const struct owner *member_owner(const struct field *field, const void *data)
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
	const struct owner *owner = member_owner(field, data);

	*value = (struct value){ .text = owner->comm, .num = !owner->pid };
	return owner->pid || *owner->comm;
}

int trace_put(struct trace *trace, const struct schema *schema, const void *data)
{
	struct printer *printer = &trace->printer;
	const struct record record = { schema, data };
	const int err = sink_put(&printer->sink, schema, data);

	if (err || printer->options.format != FORMAT_TEXT || printer->options.oneline)
		return err;
	for (size_t i = 0; i < schema->count; i++) {
		const struct histogram *histogram = record_histogram(&record, &schema->fields[i]);

		if (histogram)
			put_bars(printer->writer, histogram, histogram_unit(&schema->fields[i]));
	}
	return writer_status(printer->writer);
}
