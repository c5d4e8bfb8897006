// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the text of a snapshot to its answers. It comes from a stranger. Members and
 * sources that we do not know are passed over, so that a release can add some.
 */
#include <ctype.h>
#include <endian.h>
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "snapshot/snapshot.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_DEPTH 8
#define MAX_ERRNO 200
/* About 146 years, so that sums of times cannot wrap. */
#define MAX_TIME BIT(62)

struct parser {
	struct snapshot *snapshot;
	struct json_tokener *tokener;
	struct json_object *line;
	const char *bad_member; /* of that line: the first of a wrong type or range */
	struct writer name, view, text;
	bool has_header, has_ended;
};

static struct json_object *member(struct parser *parser, const char *name, enum json_type type)
{
	struct json_object *value = json_object_object_get(parser->line, name);

	if (!value || json_object_is_type(value, type))
		return value;
	parser->bad_member = parser->bad_member ?: name;
	return NULL;
}

static u64 number_member(struct parser *parser, const char *name, u64 max, u64 fallback)
{
	struct json_object *value = member(parser, name, json_type_int);
	const u64 number = value ? (u64)json_object_get_int64(value) : fallback;

	if (!value || number <= max)
		return number;
	parser->bad_member = parser->bad_member ?: name;
	return fallback;
}

static bool flag_member(struct parser *parser, const char *name)
{
	return json_object_get_boolean(member(parser, name, json_type_boolean));
}

/* Append a string, or what {"base64": "..."} stands for. */
static void put_member(struct parser *parser, const char *name, struct writer *bytes)
{
	struct json_object *value = json_object_object_get(parser->line, name);
	struct json_object *encoded = json_object_object_get(value, "base64");
	const size_t size = json_object_get_string_len(encoded ?: value);
	char *room = value ? writer_reserve(bytes, size) : NULL;
	int length = -1;

	if (!room)
		return;
	if (json_object_is_type(encoded, json_type_string))
		length = b64_pton(json_object_get_string(encoded), (u8 *)room, size);
	else if (json_object_is_type(value, json_type_string))
		length = (char *)mempcpy(room, json_object_get_string(value), size) - room;
	if (length < 0)
		parser->bad_member = parser->bad_member ?: name;
	else
		writer_commit(bytes, room + length);
}

static const char *text_member(struct parser *parser, const char *name, struct writer *text)
{
	text->length = 0;
	put_member(parser, name, text);
	return writer_string(text);
}

static void copy_member(struct parser *parser, const char *name, char *text, size_t size)
{
	snprintf(text, size, "%s", text_member(parser, name, &parser->text));
}

static int read_header(struct parser *parser)
{
	struct snapshot *snapshot = parser->snapshot;
	struct host_identity *identity = &snapshot->identity;
	const u64 version = number_member(parser, "version", INT64_MAX, 0);
	struct tm time = {};

	if (strcmp(text_member(parser, "format", &parser->text), SNAPSHOT_FORMAT) != 0 || !version)
		return error_set(EBADMSG, "it is not a file of 'rdma snapshot'");
	if (version > SNAPSHOT_VERSION)
		return error_set(
			EPROTO,
			"it has version %llu of the format, and this rdma reads up to %d; use a newer one",
			version, SNAPSHOT_VERSION);
	if (number_member(parser, "byte_order", INT32_MAX, BYTE_ORDER) != BYTE_ORDER)
		return error_set(EPROTO, "it comes from a machine of the other byte order");
	copy_member(parser, "host", identity->name, sizeof(identity->name));
	copy_member(parser, "kernel", identity->release, sizeof(identity->release));
	copy_member(parser, "boot_id", snapshot->boot_id, sizeof(snapshot->boot_id));
	if (!strptime(text_member(parser, "time", &parser->text), "%Y-%m-%dT%H:%M:%SZ", &time))
		parser->bad_member = "time";
	identity->time = timegm(&time);
	snapshot->interval = number_member(parser, "interval_ns", MAX_TIME, 0);
	snapshot->has_keys = flag_member(parser, "keys");
	snapshot->has_queries = flag_member(parser, "query");
	parser->has_header = true;
	return 0;
}

static int errno_by_name(const char *name)
{
	for (int code = 1; code < MAX_ERRNO; code++)
		if (!strcmp(strerrorname_np(code) ?: "", name))
			return code;
	return EIO;
}

static int read_outcome(struct parser *parser, struct answer *answer)
{
	const char *text = text_member(parser, "error", &parser->text);

	answer->error = *text ? -errno_by_name(text) : 0;
	answer->time = number_member(parser, "at_ns", MAX_TIME, 0);
	put_member(parser, "value", &answer->value);
	put_member(parser, "warnings", &answer->warnings);
	text = text_member(parser, "reason", &parser->text);
	free(answer->reason);
	answer->reason = *text ? strdup(text) : NULL;
	if (answer->value.error || answer->warnings.error || (*text && !answer->reason))
		return error_no_memory();
	return 0;
}

/* A line that repeats a question goes on with its value. */
static int read_answer(struct parser *parser, enum source source)
{
	const struct key key = {
		.source = source,
		.device = number_member(parser, "dev", UINT32_MAX, NO_DEVICE),
		.port = number_member(parser, "port", UINT32_MAX, 0),
		.pid = number_member(parser, "pid", UINT32_MAX, 0),
		.id = number_member(parser, "id", INT64_MAX, 0),
		.with_driver_qps = flag_member(parser, "driver_qps"),
		.name = text_member(parser, "name", &parser->name),
		.view = text_member(parser, "view", &parser->view),
	};
	struct answer *answer;

	if (!parser->snapshot->frame_count)
		return error_set(EBADMSG, "it has an answer before the first frame");
	answer = snapshot_add_answer(parser->snapshot, &key);
	return answer ? read_outcome(parser, answer) : -ENOMEM;
}

static int read_answer_if_known(struct parser *parser, const char *name)
{
	for (enum source source = 0; source < SOURCES; source++)
		if (source_names[source] && !strcmp(source_names[source], name))
			return read_answer(parser, source);
	return 0;
}

static int read_frame(struct parser *parser)
{
	if (parser->snapshot->frame_count > SNAPSHOT_MAX_INTERVALS)
		return error_set(EFBIG, "it passes the limit of %d frames",
				 SNAPSHOT_MAX_INTERVALS + 1);
	return snapshot_add_frame(parser->snapshot, number_member(parser, "at_ns", MAX_TIME, 0));
}

static int read_object(struct parser *parser)
{
	struct json_object *source;

	if (!parser->has_header)
		return read_header(parser);
	if (parser->has_ended && member(parser, "format", json_type_string))
		return error_set(
			EBADMSG,
			"it goes on after its end; keep each snapshot in a file of its own");
	if (parser->has_ended)
		return 0;
	source = member(parser, "ask", json_type_string);
	if (source)
		return read_answer_if_known(parser, json_object_get_string(source));
	if (member(parser, "frame", json_type_int))
		return read_frame(parser);
	parser->has_ended = flag_member(parser, "end");
	return 0;
}

static int refuse_line(const struct parser *parser, struct span line, size_t number, bool is_last)
{
	const bool is_unfinished = line.length <= SNAPSHOT_MAX_LINE && *line.data == '{' &&
				   json_tokener_get_error(parser->tokener) == json_tokener_continue;

	if (is_unfinished && is_last)
		return error_set(EBADMSG, "it is cut short");
	if (is_unfinished && !parser->has_header)
		return error_set(EBADMSG, "its first line is not a whole JSON object; "
					  "'jq -c' puts each on one line");
	if (!parser->has_header)
		return error_set(EBADMSG, "it is not a file of 'rdma snapshot'");
	if (line.length > SNAPSHOT_MAX_LINE)
		return error_set(EFBIG, "line %zu passes the limit of %zu bytes", number,
				 SNAPSHOT_MAX_LINE);
	return error_set(EBADMSG, "line %zu is not a JSON object", number);
}

static int read_line(struct parser *parser, struct span line, size_t number, bool is_last)
{
	int err;

	json_tokener_reset(parser->tokener);
	parser->line = line.length > SNAPSHOT_MAX_LINE ?
			       NULL :
			       json_tokener_parse_ex(parser->tokener, line.data, line.length);
	if (json_object_is_type(parser->line, json_type_object))
		err = read_object(parser);
	else
		err = refuse_line(parser, line, number, is_last);
	json_object_put(parser->line);
	if (!err && parser->bad_member)
		return error_set(EBADMSG, "line %zu has a bad '%s'", number, parser->bad_member);
	return err;
}

static bool is_blank(struct span line)
{
	for (size_t i = 0; i < line.length; i++)
		if (!isspace((u8)line.data[i]))
			return false;
	return true;
}

static int read_lines(struct parser *parser, struct span text)
{
	int err = 0;

	if (text.length >= strlen(BYTE_ORDER_MARK) &&
	    !memcmp(text.data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		span_take(&text, strlen(BYTE_ORDER_MARK));
	for (size_t number = 1; text.length && !err; number++) {
		const char *newline = memchr(text.data, '\n', text.length);
		const struct span line = { text.data,
					   newline ? (size_t)(newline - text.data) : text.length };

		span_take(&text, line.length + 1);
		if (!is_blank(line))
			err = read_line(parser, line, number, !text.length);
	}
	if (!err && !parser->has_header)
		return error_set(EBADMSG, "it is empty");
	if (!err && (!parser->has_ended || !parser->snapshot->frame_count))
		return error_set(EBADMSG, "it is cut short");
	return err;
}

/* The code that reads netlink's attributes counts on the size of a datagram. */
static bool is_well_formed(const struct answer *answer)
{
	struct span value = { answer->value.data, answer->value.length };
	const struct nlattr *entry;

	if (!source_is_list(answer->key.source))
		return answer->key.source > SOURCE_RAW || value.length <= NETLINK_DUMP_SIZE;
	while ((entry = span_next(&value)))
		if (attr_payload(entry).length > NETLINK_DUMP_SIZE)
			return false;
	return !value.length;
}

static int check_values(const struct snapshot *snapshot)
{
	array_for_each(frame, snapshot->frames, snapshot->frame_count)
		for (size_t i = 0; i < frame->count; i++)
			if (!is_well_formed(frame->answers[i]))
				return error_set(EBADMSG, "its answer to '%s' is corrupt",
						 source_names[frame->answers[i]->key.source]);
	return 0;
}

int snapshot_parse(struct snapshot *snapshot, struct span text)
{
	struct parser parser = {
		.snapshot = snapshot,
		.tokener = json_tokener_new_ex(MAX_DEPTH + 1), /* the innermost value counts */
		.name = WRITER_TO_MEMORY,
		.view = WRITER_TO_MEMORY,
		.text = WRITER_TO_MEMORY,
	};
	int err;

	if (!parser.tokener)
		return error_no_memory();
	json_tokener_set_flags(parser.tokener, JSON_TOKENER_STRICT);
	err = read_lines(&parser, text) ?: check_values(snapshot);
	json_tokener_free(parser.tokener);
	writer_free(&parser.name);
	writer_free(&parser.view);
	writer_free(&parser.text);
	return err;
}
