// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "snapshot/snapshot.h"

const char *const source_names[SOURCES] = {
	[SOURCE_SYSTEM] = "system",
	[SOURCE_DEVICE] = "device",
	[SOURCE_UVERBS] = "uverbs",
	[SOURCE_SUMMARY] = "summary",
	[SOURCE_PORT] = "port",
	[SOURCE_COUNTERS] = "counters",
	[SOURCE_OPTIONAL_COUNTERS] = "optional_counters",
	[SOURCE_COUNTER_MODE] = "counter_mode",
	[SOURCE_RAW] = "raw",
	[SOURCE_DEVICES] = "devices",
	[SOURCE_OBJECTS] = "objects",
	[SOURCE_FRMR_POOLS] = "frmr_pools",
	[SOURCE_QUERY] = "query",
	[SOURCE_NETDEVS] = "netdevs",
	[SOURCE_ADDRESSES] = "addresses",
	[SOURCE_ROUTES] = "routes",
	[SOURCE_RULES] = "rules",
	[SOURCE_ROUTE] = "route",
	[SOURCE_DCB] = "dcb",
	[SOURCE_LIMITS] = "limits",
	[SOURCE_RANK] = "rank",
	[SOURCE_VIEW] = "view",
	[SOURCE_VARIABLES] = "variables",
	[SOURCE_MAPPINGS] = "mappings",
	[SOURCE_DENIED] = "denied",
	[SOURCE_STRANDED] = "stranded",
	[SOURCE_FILE] = "file",
	[SOURCE_FOLDER] = "folder",
	[SOURCE_STATUS] = "status",
	[SOURCE_LINK] = "link",
	[SOURCE_NAMED] = "named",
	[SOURCE_HOLDERS] = "holders",
	[SOURCE_THREAD] = "thread",
	[SOURCE_CAPABILITY] = "capability",
	[SOURCE_USER] = "user",
};

/* A device has one index, and the same objects and counters, in every namespace. */
static bool depends_on_view(const struct question *question)
{
	switch (question->source) {
	case SOURCE_DEVICES:
	case SOURCE_PORT:
	case SOURCE_NETDEVS ... SOURCE_DCB:
		return true;
	case SOURCE_FILE ... SOURCE_STATUS:
		return is_device_file(question->name) ||
		       starts_with(question->name, "/proc/sys/net/");
	default:
		return false;
	}
}

struct key key_of(const struct question *question, const char *view)
{
	return (struct key){
		.source = question->source,
		.device = question->device ? question->device->index : NO_DEVICE,
		.port = question->port,
		.pid = question->pid,
		.id = question->id,
		.with_driver_qps = question->with_driver_qps,
		.name = question->name ?: "",
		.view = depends_on_view(question) ? view : "",
	};
}

static u64 hash_key(const struct key *key)
{
	const u32 numbers[] = { key->source, key->device, key->port,
				key->pid,    key->id,	  key->with_driver_qps };
	const u64 hash = hash_bytes(key->id, numbers, sizeof(numbers));

	return hash_bytes(hash_bytes(hash, key->name, strlen(key->name)), key->view,
			  strlen(key->view));
}

static bool is_same_key(const struct key *a, const struct key *b)
{
	return a->source == b->source && a->device == b->device && a->port == b->port &&
	       a->pid == b->pid && a->id == b->id && a->with_driver_qps == b->with_driver_qps &&
	       !strcmp(a->name, b->name) && !strcmp(a->view, b->view);
}

struct answer *frame_find(const struct snapshot_frame *frame, const struct key *key)
{
	struct answer *answer = map_get(&frame->by_hash, hash_key(key));

	while (answer && !is_same_key(&answer->key, key))
		answer = answer->same_hash;
	return answer;
}

const struct answer *snapshot_find(const struct snapshot *snapshot, size_t frame,
				   const struct key *key)
{
	const struct answer *answer = NULL;

	for (size_t left = frame + 1; left && !answer; left--)
		answer = frame_find(&snapshot->frames[left - 1], key);
	return answer;
}

int snapshot_add_frame(struct snapshot *snapshot, u64 time)
{
	struct snapshot_frame *frame = array_add(snapshot->frames, snapshot->frame_count);

	if (!frame)
		return -ENOMEM;
	frame->time = time;
	return 0;
}

/* The strings of its key lie behind it. */
static struct answer *new_answer(const struct key *key)
{
	struct answer *answer = malloc(sizeof(*answer) + strlen(key->name) + strlen(key->view) + 2);
	char *strings;

	if (!answer)
		return NULL;
	strings = (char *)(answer + 1);
	*answer = (struct answer){ *key, WRITER_TO_MEMORY, .warnings = WRITER_TO_MEMORY };
	answer->key.name = strings;
	strings = stpcpy(strings, key->name) + 1;
	answer->key.view = strings;
	stpcpy(strings, key->view);
	return answer;
}

struct answer *snapshot_add_answer(struct snapshot *snapshot, const struct key *key)
{
	struct snapshot_frame *frame = &snapshot->frames[snapshot->frame_count - 1];
	struct answer *answer = frame_find(frame, key), **slot;
	const u64 hash = hash_key(key);

	if (answer)
		return answer;
	answer = new_answer(key);
	slot = answer ? array_add(frame->answers, frame->count) : NULL;
	if (!slot) {
		free(answer);
		error_no_memory();
		return NULL;
	}
	*slot = answer;
	answer->same_hash = map_get(&frame->by_hash, hash);
	return map_put(&frame->by_hash, hash, answer) ? NULL : answer;
}

static void free_frame(struct snapshot_frame *frame)
{
	for (size_t i = 0; i < frame->count; i++) {
		writer_free(&frame->answers[i]->value);
		writer_free(&frame->answers[i]->warnings);
		free(frame->answers[i]->reason);
		free(frame->answers[i]);
	}
	free(frame->answers);
	map_clear(&frame->by_hash, NULL);
}

void snapshot_free(struct snapshot *snapshot)
{
	while (snapshot->frame_count)
		free_frame(&snapshot->frames[--snapshot->frame_count]);
	free(snapshot->frames);
	*snapshot = (struct snapshot){};
}

static int repeat_value(const struct answer *answer, answer_fn *take, void *context)
{
	struct span value = { answer->value.data, answer->value.length };
	const struct nlattr *entry;
	int err = 0;

	if (!source_is_list(answer->key.source))
		return answer->error ? 0 : take(value, context);
	while (!err && (entry = span_next(&value)))
		err = take(attr_payload(entry), context);
	return err;
}

int answer_repeat(const struct answer *answer, answer_fn *take, void *context)
{
	const struct writer *warnings = &answer->warnings;
	const int err = repeat_value(answer, take, context);

	for (size_t at = 0, length; !err && at < warnings->length; at += length + 1) {
		const char *line = warnings->data + at;
		const char *end = memchr(line, '\n', warnings->length - at);

		length = end ? (size_t)(end - line) : warnings->length - at;
		warning("%.*s", (int)length, line);
	}
	if (!err && answer->error && answer->reason)
		return error_set(-answer->error, "%s", answer->reason);
	if (!err && is_unread(answer->error))
		return error_set(ENOMSG, "the host gave no answer");
	if (!err && answer->error && answer->key.source < FIRST_SILENT_SOURCE)
		return error_set(-answer->error, "%s", strerror(-answer->error));
	return err ?: answer->error;
}
