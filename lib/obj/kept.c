// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/error.h"
#include "base/spool.h"
#include "obj/kept.h"

struct kept_table {
	struct spool objects;
	u64 count, time;
};

struct reader {
	struct kept_table *table;
	answer_fn *take;
	void *context;
};

static int keep_and_take(struct span attrs, void *context)
{
	const struct reader *reader = context;

	return spool_add(&reader->table->objects, 0, attrs.data, attrs.length) ?:
		       reader->take(attrs, reader->context);
}

static int take_kept(const char *bytes, size_t length, void *context)
{
	const struct reader *reader = context;

	return reader->take((struct span){ bytes, length }, reader->context);
}

static void free_table(void *table)
{
	if (table)
		spool_free(&((struct kept_table *)table)->objects);
	free(table);
}

int kept_list(struct session *session, const struct question *question, u64 max_age,
	      answer_fn *take, void *context)
{
	const u64 key = hash_bytes(question->device->index, question->name, strlen(question->name));
	struct reader reader = { map_get(&session->kept, key), take, context };
	struct host *host = session->host;
	int err;

	/* A snapshot's frames cost nothing to read. */
	if (host->interval || question->expected == VALUE_UNKNOWN)
		return host->ask(host, question, take, context);
	if (reader.table && reader.table->count == question->expected &&
	    host->now(host) - reader.table->time < max_age)
		return spool_replay(&reader.table->objects, 0, take_kept, &reader);

	free_table(map_remove(&session->kept, key));
	reader.table = malloc(sizeof(*reader.table));
	if (!reader.table)
		return error_no_memory();
	*reader.table = (struct kept_table){ SPOOL_EMPTY, question->expected, host->now(host) };
	err = host->ask(host, question, keep_and_take, &reader) ?:
		      map_put(&session->kept, key, reader.table);
	if (err)
		free_table(reader.table);
	return err;
}

int kept_note_contexts(struct session *session, const struct device *device, u64 digest)
{
	struct kept_table *contexts = map_get(&session->kept, device->index);

	if (contexts && contexts->count != digest)
		kept_forget(session);
	contexts = map_get_or_add(&session->kept, device->index, sizeof(*contexts));
	if (contexts)
		*contexts = (struct kept_table){ SPOOL_EMPTY, digest };
	return contexts ? 0 : -ENOMEM;
}

void kept_forget(struct session *session)
{
	map_clear(&session->kept, free_table);
}
