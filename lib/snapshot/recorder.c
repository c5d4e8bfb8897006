// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/snapshot/keys.h"
#include "snapshot/routes.h"
#include "live/live.h"
#include "snapshot/recorder.h"
#include "sys/file.h"

/* In the file: a line without its value, and a byte of a value, at most. */
#define LINE_BYTES 200
#define VALUE_BYTES 2
#define ENTRIES_PER_CLOCK_READING 256

struct recording {
	struct recorder *recorder;
	const struct question *question;
	struct answer *answer;
	bool keeps_driver_fields;
};

static struct recorder *recorder_of(struct host *host)
{
	return container_of(host, struct recorder, host);
}

static int check_deadline(const struct recorder *recorder)
{
	if (clock_now() < recorder->deadline)
		return 0;
	return error_set(ENOMSG, "the snapshot's time limit of %d s had passed", FRAME_SECONDS);
}

static int keep_entry(struct span entry, void *context)
{
	const struct recording *recording = context;
	struct writer *value = &recording->answer->value;
	const size_t start = value->length;

	if (recording->question->source == SOURCE_ROUTES &&
	    recording->answer->entry_count == MAX_ROUTES)
		return error_set(E2BIG, "the host had more than %d", MAX_ROUTES);
	put_bytes(value, &(const struct nlattr){}, sizeof(struct nlattr));
	if (recording->recorder->snapshot->has_keys)
		put_bytes(value, entry.data, entry.length);
	else
		put_without_keys(value, recording->question, entry, recording->keeps_driver_fields);
	if (value->error)
		return error_no_memory();
	((struct nlattr *)(value->data + start))->nla_len = value->length - start;
	put_repeated(value, '\0', NLA_ALIGN(value->length) - value->length);
	return ++recording->answer->entry_count % ENTRIES_PER_CLOCK_READING ?
		       0 :
		       check_deadline(recording->recorder);
}

static int keep_whole(struct span whole, void *context)
{
	struct writer *value = &((const struct recording *)context)->answer->value;

	put_bytes(value, whole.data, whole.length);
	return value->error ? error_no_memory() : 0;
}

/*
 * What hangs together: a device's tables of objects, which need little of its firmware;
 * all else about a device; the files of a folder; or a source, for one process.
 */
static u64 hash_of_part(const struct question *question)
{
	const char *name = question->name ?: "";
	const bool is_table = question->source == SOURCE_OBJECTS ||
			      question->source == SOURCE_SUMMARY;

	if (question->device && !question->pid)
		return hash_bytes(is_table, question->device->name, strlen(question->device->name));
	if (starts_with(name, DEVICES_FOLDER))
		return hash_bytes(0, name + strlen(DEVICES_FOLDER),
				  strcspn(name + strlen(DEVICES_FOLDER), "/"));
	if (*name == '/')
		return hash_bytes(0, name, strrchr(name, '/') - name);
	return hash_bytes(question->source, &question->pid, sizeof(question->pid));
}

static int ask_guarded(struct recording *recording)
{
	const struct question *question = recording->question;
	struct recorder *recorder = recording->recorder;
	const u64 part = hash_of_part(question);
	int err = check_deadline(recorder);

	if (err)
		return err;
	if (map_get(&recorder->silent, part))
		return error_set(ENOMSG, "an earlier question about it got no answer");
	err = guard_ask(&recorder->guard, question,
			source_is_list(question->source) ? keep_entry : keep_whole, recording,
			&recording->answer->warnings);
	if (is_unread(err) && clock_now() < recorder->deadline)
		recorder->is_out_of_memory |= !!map_put(&recorder->silent, part, recorder);
	return err;
}

static void note_unread(struct recorder *recorder, const struct question *question)
{
	if (!recorder->unread_count++)
		snprintf(recorder->first_unread, sizeof(recorder->first_unread), "%s%s%s%s%s: %s",
			 source_names[question->source], question->name ? " " : "",
			 question->name ?: "", question->device ? " of " : "",
			 question->device ? question->device->name : "", error_reason());
}

/* The last error is its reason. */
static void keep_failure(struct recorder *recorder, struct answer *answer, int err)
{
	free(answer->reason);
	answer->error = err;
	answer->reason = err && *error_reason() ? strdup(error_reason()) : NULL;
	recorder->is_out_of_memory |= err == -ENOMEM && answer->value.error;
}

static int take_uverbs(struct span reply, void *is_safe)
{
	*(bool *)is_safe = driver_fields_are_safe(reply);
	return 0;
}

static const struct answer *record(struct recorder *recorder, const struct question *question,
				   const struct key *key)
{
	struct recording recording = { recorder, question };
	struct answer *answer;
	int err;

	if (question->source == SOURCE_OBJECTS)
		recorder->host.ask(&recorder->host,
				   &(const struct question){ SOURCE_UVERBS, question->device },
				   take_uverbs, &recording.keeps_driver_fields);
	recording.answer = answer = snapshot_add_answer(recorder->snapshot, key);
	if (!answer)
		return NULL;
	answer->value.length = 0;
	err = ask_guarded(&recording);
	keep_failure(recorder, answer, err);
	if (is_unread(err))
		note_unread(recorder, question);
	if (question->source == SOURCE_COUNTERS || question->source == SOURCE_OBJECTS)
		answer->time = clock_now() - recorder->start;
	return answer;
}

/* An object of such a table does not change while it lives. */
static bool has_same_count(const struct question *question, const struct answer *earlier)
{
	return question->source == SOURCE_OBJECTS && question->table->has_serial_ids &&
	       !question->table->statistic && !question->table->has_state && !earlier->error &&
	       earlier->entry_count == question->expected;
}

static const struct answer *find_fresh(const struct recorder *recorder,
				       const struct question *question, const struct key *key)
{
	const struct snapshot *snapshot = recorder->snapshot;
	const size_t last = snapshot->frame_count - 1;
	const struct answer *answer = frame_find(&snapshot->frames[last], key);

	/* That is asked to learn whether a device has gone since the last question. */
	if (question->source == SOURCE_DEVICE)
		return NULL;
	if (answer)
		return answer;
	answer = snapshot_find(snapshot, last, key);
	return answer && has_same_count(question, answer) ? answer : NULL;
}

static int ask(struct host *host, const struct question *question, answer_fn *take, void *context)
{
	struct recorder *recorder = recorder_of(host);
	const struct key key = key_of(question, recorder->view);
	const struct answer *answer = find_fresh(recorder, question, &key) ?:
					      record(recorder, question, &key);

	recorder->is_out_of_memory |= !answer;
	return answer ? answer_repeat(answer, take, context) : -ENOMEM;
}

static void describe_view(struct host *host, const char *process, char view[VIEW_SIZE])
{
	struct stat net, mounts, root;

	file_status(host, &net, "/proc/%s/ns/net", process);
	file_status(host, &mounts, "/proc/%s/ns/mnt", process);
	file_status(host, &root, "/proc/%s/root", process);
	snprintf(view, VIEW_SIZE, "net:%llu mnt:%llu root:%llu", (u64)net.st_ino,
		 (u64)mounts.st_ino, (u64)root.st_ino);
}

/* Processes that see the same share their answers. A new child is born into the view. */
static int enter(struct host *host, u32 pid)
{
	const struct key key = key_of(&(const struct question){ SOURCE_VIEW, .pid = pid }, "");
	char process[sizeof("4294967295")], ours[VIEW_SIZE], theirs[VIEW_SIZE];
	struct recorder *recorder = recorder_of(host);
	const bool was_away = *recorder->view;
	struct answer *answer;
	int err = 0;

	recorder->view[0] = '\0';
	if (was_away) {
		guard_stop(&recorder->guard);
		err = live_host.enter(&live_host, 0);
	}
	if (err || !pid)
		return err;
	snprintf(process, sizeof(process), "%u", pid);
	describe_view(host, "self", ours);
	describe_view(host, process, theirs);
	answer = snapshot_add_answer(recorder->snapshot, &key);
	if (!answer || !strcmp(ours, theirs))
		return answer ? 0 : -ENOMEM;
	guard_stop(&recorder->guard);
	err = live_host.enter(&live_host, pid);
	keep_failure(recorder, answer, err);
	memcpy(recorder->view, err ? "" : theirs, err ? 1 : sizeof(theirs));
	answer->value.length = 0;
	put_string(&answer->value, recorder->view);
	return err;
}

static void identify(struct host *host, struct host_identity *identity)
{
	live_host.identify(&live_host, identity);
}

static u64 now(struct host *host)
{
	return clock_now();
}

static int begin_frame(struct recorder *recorder)
{
	const u64 time = clock_now();

	recorder->deadline = time + FRAME_SECONDS * NS_PER_SECOND;
	return snapshot_add_frame(recorder->snapshot, time - recorder->start);
}

static bool wait_until(struct host *host, u64 time)
{
	clock_sleep_until(time);
	return !begin_frame(recorder_of(host));
}

static void rest(struct host *host)
{
	guard_stop(&recorder_of(host)->guard);
}

static int ask_live(const struct question *question, answer_fn *take, void *context)
{
	return live_host.ask(&live_host, question, take, context);
}

int recorder_open(struct recorder *recorder, struct snapshot *snapshot)
{
	int err;

	*recorder = (struct recorder){
		.host = { ask, enter, identify, now, wait_until, rest,
			  .omits_keys = !snapshot->has_keys },
		.snapshot = snapshot,
		.guard = { ask_live, .limit_ms = 5000, .least_limit_ms = 500 },
		.start = clock_now(),
	};
	/* A child must not share its socket with us. */
	live_host.rest(&live_host);
	identify(&recorder->host, &snapshot->identity);
	err = begin_frame(recorder);
	if (!err)
		file_read(&recorder->host, snapshot->boot_id, sizeof(snapshot->boot_id),
			  "/proc/sys/kernel/random/boot_id");
	return err;
}

/* No frame is larger than the first by much. */
bool recorder_has_room(struct recorder *recorder)
{
	const struct snapshot *snapshot = recorder->snapshot;
	u64 bytes = 0, lines = 0;

	for (size_t i = 0; i < snapshot->frame_count; i++) {
		const struct snapshot_frame *frame = &snapshot->frames[i];
		const unsigned int times = i ? 1 : 2;

		lines += times * frame->count;
		for (size_t j = 0; j < frame->count; j++)
			bytes += times *
				 (LINE_BYTES + VALUE_BYTES * frame->answers[j]->value.length);
	}
	recorder->is_full = bytes >> 20 >= SNAPSHOT_MAX_MIB || lines >= SNAPSHOT_MAX_LINES;
	return !recorder->is_full;
}

void recorder_close(struct recorder *recorder)
{
	guard_stop(&recorder->guard);
	map_clear(&recorder->silent, NULL);
}
