// SPDX-License-Identifier: GPL-2.0-only
/* A snapshot as JSON Lines under gzip. */
#include <endian.h>
#include <json-c/json_object.h>
#include <resolv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "snapshot/snapshot.h"

/* Of a value in one line. Escapes may make text six times as long. */
#define PIECE_SIZE ((size_t)96 * 1024)
/* The fastest level; the others gain little on such regular data. */
#define GZIP_MODE "wb1"

struct output {
	gzFile file;
	size_t bytes, lines;
	int error; /* positive */
};

static bool is_text(struct span bytes, const char *terminated)
{
	const char *text = terminated;

	while (*text)
		if (utf8_next(&text) == UTF8_INVALID)
			return false;
	return (size_t)(text - terminated) == bytes.length;
}

static struct json_object *new_base64(struct span bytes)
{
	const size_t size = (bytes.length + 2) / 3 * 4 + 1;
	struct json_object *object = json_object_new_object(), *string = NULL;
	char *text = malloc(size);

	if (text && b64_ntop((const u8 *)bytes.data, bytes.length, text, size) >= 0)
		string = json_object_new_string(text);
	free(text);
	if (object && string && !json_object_object_add(object, "base64", string))
		return object;
	json_object_put(string);
	json_object_put(object);
	return NULL;
}

/* A string where JSON can hold them as one. */
static struct json_object *new_bytes(struct span bytes)
{
	char *copy = strndup(bytes.data, bytes.length);
	struct json_object *value = NULL;

	if (copy)
		value = is_text(bytes, copy) ? json_object_new_string(copy) : new_base64(bytes);
	free(copy);
	return value;
}

static void add(struct output *output, struct json_object *line, const char *name,
		struct json_object *value)
{
	if (line && value && !json_object_object_add(line, name, value))
		return;
	json_object_put(value);
	output->error = ENOMEM;
}

/* These two leave out what is empty. */
static void add_text(struct output *output, struct json_object *line, const char *name,
		     const char *text)
{
	if (text && *text)
		add(output, line, name, new_bytes((struct span){ text, strlen(text) }));
}

static void add_number(struct output *output, struct json_object *line, const char *name,
		       u64 number)
{
	if (number)
		add(output, line, name, json_object_new_int64(number));
}

static void put_line(struct output *output, struct json_object *line)
{
	const char *text = NULL;
	size_t length = 0;

	if (!output->error)
		text = json_object_to_json_string_length(line, JSON_C_TO_STRING_NOSLASHESCAPE,
							 &length);
	output->bytes += length + 1;
	if (!text)
		output->error = output->error ?: ENOMEM;
	else if (output->bytes >> 20 >= SNAPSHOT_MAX_MIB || ++output->lines > SNAPSHOT_MAX_LINES)
		output->error = EFBIG;
	else if (!gzwrite(output->file, text, length) || gzputc(output->file, '\n') < 0)
		output->error = errno ?: EIO;
	json_object_put(line);
}

static void put_header(struct output *output, const struct snapshot *snapshot)
{
	struct json_object *line = json_object_new_object();
	char time[sizeof("2000-01-01T00:00:00Z")] = "";

	strftime(time, sizeof(time), "%FT%TZ", gmtime(&snapshot->identity.time));
	add_text(output, line, "format", SNAPSHOT_FORMAT);
	add_number(output, line, "version", SNAPSHOT_VERSION);
	add_text(output, line, "host", snapshot->identity.name);
	add_text(output, line, "boot_id", snapshot->boot_id);
	add_text(output, line, "time", time);
	add_text(output, line, "kernel", snapshot->identity.release);
	add_text(output, line, "tool", VERSION);
	add_number(output, line, "byte_order", BYTE_ORDER);
	add_number(output, line, "interval_ns", snapshot->interval);
	add(output, line, "keys", json_object_new_boolean(snapshot->has_keys));
	add(output, line, "query", json_object_new_boolean(snapshot->has_queries));
	put_line(output, line);
}

static struct json_object *new_question(struct output *output, const struct key *key)
{
	struct json_object *line = json_object_new_object();

	add_text(output, line, "ask", source_names[key->source]);
	add_text(output, line, "view", key->view);
	if (key->device != NO_DEVICE)
		add(output, line, "dev", json_object_new_int64(key->device));
	add_number(output, line, "port", key->port);
	add_number(output, line, "pid", key->pid);
	add_text(output, line, "name", key->name);
	add_number(output, line, "id", key->id);
	if (key->with_driver_qps)
		add(output, line, "driver_qps", json_object_new_boolean(true));
	return line;
}

static void put_answer(struct output *output, struct answer *answer)
{
	struct span rest = { answer->value.data, answer->value.length };

	do {
		struct json_object *line = new_question(output, &answer->key);
		const size_t length = min_u64(rest.length, PIECE_SIZE);

		if (length)
			add(output, line, "value",
			    new_bytes((struct span){ span_take(&rest, length), length }));
		if (!rest.length) {
			add_text(output, line, "error",
				 answer->error ? strerrorname_np(-answer->error) ?: "EIO" : NULL);
			add_text(output, line, "reason", answer->reason);
			add_text(output, line, "warnings", writer_string(&answer->warnings));
			add_number(output, line, "at_ns", answer->time);
		}
		put_line(output, line);
	} while (rest.length && !output->error);
}

static void put_frame(struct output *output, const struct snapshot *snapshot, size_t number)
{
	const struct snapshot_frame *frame = &snapshot->frames[number];
	struct json_object *line = json_object_new_object();

	add(output, line, "frame", json_object_new_int64(number));
	add_number(output, line, "at_ns", frame->time);
	put_line(output, line);
	for (size_t i = 0; i < frame->count && !output->error; i++)
		put_answer(output, frame->answers[i]);
}

int snapshot_write(const struct snapshot *snapshot, int fd)
{
	struct json_object *end;
	const int copy = dup(fd);
	struct output output = { copy < 0 ? NULL : gzdopen(copy, GZIP_MODE) };

	if (!output.file) {
		close(copy);
		return copy < 0 ? -EMFILE : -ENOMEM;
	}
	put_header(&output, snapshot);
	for (size_t i = 0; i < snapshot->frame_count; i++)
		put_frame(&output, snapshot, i);
	end = json_object_new_object();
	add(&output, end, "end", json_object_new_boolean(true));
	put_line(&output, end);
	if (gzclose(output.file) != Z_OK && !output.error)
		output.error = errno ?: EIO;
	return -output.error;
}
