// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/device.h"
#include "obj/system.h"
#include "out/text.h"
#include "port/counter_mode.h"
#include "port/gid.h"
#include "port/link.h"
#include "port/port_counters.h"
#include "rdma/diff/compare.h"
#include "usage/usage.h"

struct reader {
	struct sink sink;
	struct facets *facets;
	u32 host;
	struct session *session;
	char subject[2 * DEVICE_NAME_SIZE];
	size_t earlier_gaps;	    /* the host's, before we began to read the subject */
	char failure[MESSAGE_SIZE]; /* the first */
};

static int add(const struct reader *reader, const char *field, const struct item *item)
{
	return facets_add(reader->facets, reader->host, reader->subject, field, item);
}

static int add_text(const struct reader *reader, const char *field, const char *text)
{
	return add(reader, field, &(const struct item){ .kind = KIND_TEXT, .value.text = text });
}

static int add_list(const struct reader *reader, const char *field, struct writer *list)
{
	return list->length ? add_text(reader, field, writer_string(list)) :
			      add(reader, field, NULL);
}

static int add_number(const struct reader *reader, const char *field, enum kind kind, u64 number)
{
	return add(reader, field, &(const struct item){ .kind = kind, .value.num = number });
}

/* One by one: in two long lists nobody finds the difference. */
static int add_flags(const struct reader *reader, const struct field *field, u64 flags)
{
	char name[2 * LABEL_MAX];
	int err = 0;

	for (size_t bit = 0; bit < field->names->count && !err; bit++) {
		if (!field->names->table[bit])
			continue;
		snprintf(name, sizeof(name), "%s.%s", field->name, field->names->table[bit]);
		err = add_number(reader, name, KIND_BOOL, flags >> bit & 1);
	}
	return err;
}

static int add_value(const struct reader *reader, const struct field *field,
		     const struct value *value)
{
	struct writer text = WRITER_TO_MEMORY;
	int err;

	switch (field->kind) {
	case KIND_FLAGS:
		return add_flags(reader, field, value->num);
	case KIND_UINT:
	case KIND_INT:
	case KIND_BOOL:
	case KIND_BYTES:
	case KIND_NANOSECONDS:
		return add_number(reader, field->name, field->kind, value->num);
	case KIND_TEXT:
	case KIND_PROSE:
	case KIND_OWNER:
		return add_text(reader, field->name, value->text);
	default:
		text_put_value(&text,
			       &(const struct field){ .kind = field->kind, .names = field->names },
			       value);
		err = writer_status(&text) ?: add_text(reader, field->name, writer_string(&text));
		writer_free(&text);
		return err;
	}
}

static bool is_compared(const struct field *field)
{
	const bool is_in_subject = field->attr == RDMA_NLDEV_ATTR_PORT_INDEX;

	return !is_in_subject && !(field->flags & FIELD_VARIES) && !field_is_counter(field);
}

/* What could not be read is not lacking, so then no absence is compared. */
static int take_record(struct sink *sink, const struct record *record)
{
	const struct reader *reader = container_of(sink, struct reader, sink);
	const struct host *host = reader->session->host;
	struct value value;
	int err = 0;

	array_for_each(field, record->schema->fields, record->schema->count)
		if (is_compared(field))
			record_get(record, field, &value);
	array_for_each(field, record->schema->fields, record->schema->count) {
		if (err || !is_compared(field))
			continue;
		if (record_get(record, field, &value))
			err = add_value(reader, field, &value);
		else if (host->gap_count == reader->earlier_gaps)
			err = add(reader, field->name, NULL);
	}
	return err;
}

static int set_aside(struct reader *reader, int err)
{
	if (err && !*reader->failure)
		snprintf(reader->failure, sizeof(reader->failure), "%s", error_reason());
	return err == -ENOMEM ? err : 0;
}

static const char *kind_of_address(const struct gid *gid)
{
	if (!*gid->address)
		return "";
	if (IN6_IS_ADDR_V4MAPPED(&gid->raw))
		return "/IPv4";
	return IN6_IS_ADDR_LINKLOCAL(&gid->raw) ? "/link-local" : "/IPv6";
}

/* A job gives one GID index to all its hosts, so each must have the same kind there. */
static int add_gids(struct reader *reader, const struct scope *port)
{
	static const char *const types[] = {
		[GID_IB] = "IB", [GID_ROCE_V1] = "v1", [GID_ROCE_V2] = "v2", [GID_IWARP] = "iWARP"
	};
	struct writer text = WRITER_TO_MEMORY;
	struct gids gids;
	int err = gids_read(reader->session, port, &gids);

	array_for_each(gid, gids.list, gids.count)
		put_format(&text, "%s%u:%s%s", text.length ? "," : "", gid->index, types[gid->type],
			   kind_of_address(gid));
	if (!err)
		err = add_list(reader, "gids", &text);
	writer_free(&text);
	gids_free(&gids);
	return err;
}

/* Those that are on, whether or not another host offers them. */
static int add_optional_counters(struct reader *reader, const struct scope *port)
{
	struct optional_counter counter;
	struct object reply;
	int err = port_counters_fetch(&reply, reader->session, SOURCE_OPTIONAL_COUNTERS,
				      port->device, port->port);
	struct span entries =
		attr_payload(err ? NULL : object_attr(&reply, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
	struct writer names = WRITER_TO_MEMORY;

	if (err && err != -EOPNOTSUPP && err != -ENOSYS)
		return err;
	while (optional_counter_next(&entries, &counter))
		if (counter.is_on)
			put_format(&names, "%s%s", names.length ? "," : "", counter.name);
	err = add_list(reader, "optional-counters", &names);
	writer_free(&names);
	return err;
}

static int add_port(struct session *session, const struct device *device, u32 number, void *context)
{
	const struct scope port = { device, number };
	struct reader *reader = context;
	int err;

	reader->earlier_gaps = session->host->gap_count;
	snprintf(reader->subject, sizeof(reader->subject), "%s/%u", device->name, number);
	err = set_aside(reader, link_list(session, &port, &reader->sink));
	err = err ?: set_aside(reader, add_gids(reader, &port));
	err = err ?: set_aside(reader, counter_mode_list(session, &port, &reader->sink));
	return err ?: set_aside(reader, add_optional_counters(reader, &port));
}

static int add_device(struct session *session, const struct device *device, void *context)
{
	const struct scope scope = { device };
	struct reader *reader = context;
	int err;

	reader->earlier_gaps = session->host->gap_count;
	snprintf(reader->subject, sizeof(reader->subject), "%s", device->name);
	err = add_number(reader, FIELD_PRESENT, KIND_BOOL, true);
	return err						   ?:
		       device_list(session, &scope, &reader->sink) ?:
		       for_each_port(session, &scope, add_port, reader);
}

/* Among the hosts that have a process of that name; not having one is no difference. */
static int add_processes(struct reader *reader)
{
	struct usage_report report;
	int err;

	reader->earlier_gaps = reader->session->host->gap_count;
	err = usage_collect(reader->session, &(const struct usage_query){ BY_PROCESS }, &report);
	for (size_t i = 0; i < report.count && !err; i++) {
		const struct usage *row = report.rows[i];

		snprintf(reader->subject, sizeof(reader->subject), "process %s", row->name);
		if (row->kind == USAGE_PROCESS && *row->name)
			err = sink_put(&reader->sink, &usage_schema, row);
	}
	usage_report_free(&report);
	return err;
}

int compare_host(struct facets *facets, u32 host, struct session *session)
{
	struct reader reader = { { take_record }, facets, host, session, "host" };
	struct host_identity identity;
	int err;

	session->host->identify(session->host, &identity);
	err = add_text(&reader, "kernel", identity.release);
	err = err ?: set_aside(&reader, system_show(session, &reader.sink));
	err = err   ?:
		      set_aside(&reader, for_each_device(session, &(const struct scope){},
							 add_device, &reader));
	err = err ?: set_aside(&reader, add_processes(&reader));
	if (!err && *reader.failure)
		return error_set(EREMOTEIO, "not everything was compared: %s", reader.failure);
	return err;
}
