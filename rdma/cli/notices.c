// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/hostlist.h"
#include "rdma/cli/notices.h"

struct notice {
	const char **hosts;
	size_t host_count;
	char message[];
};

static struct notice *find_or_add(struct notices *notices, const char *message)
{
	const size_t size = strlen(message) + 1;
	const u64 hash = hash_bytes(0, message, size);
	struct notice *notice = map_get(&notices->by_hash, hash), **slot;

	if (notice && !strcmp(notice->message, message))
		return notice;
	notice = calloc(1, sizeof(*notice) + size);
	slot = notice ? array_add(notices->list, notices->count) : NULL;
	if (!slot) {
		free(notice);
		return NULL;
	}
	memcpy(notice->message, message, size);
	map_put(&notices->by_hash, hash, notice);
	return *slot = notice;
}

void notices_add(struct notices *notices, const char *message, const char *host)
{
	struct notice *notice = find_or_add(notices, message);
	char *copy = strdup(host);
	const char **slot = notice && copy ? array_add(notice->hosts, notice->host_count) : NULL;

	notices->is_incomplete |= !slot;
	if (slot)
		*slot = copy;
	else
		free(copy);
}

static void print_notice(struct notice *notice, void (*print)(const char *line))
{
	const char *colon = strchrnul(notice->message, ':');
	struct writer line = WRITER_TO_MEMORY;

	put_format(&line, "%.*s: ", (int)(colon - notice->message), notice->message);
	put_hostlist(&line, notice->hosts, notice->host_count);
	put_string(&line, colon);
	print(writer_string(&line));
	writer_free(&line);
}

void notices_flush(struct notices *notices, void (*print)(const char *line))
{
	for (size_t i = 0; i < notices->count; i++) {
		struct notice *notice = notices->list[i];

		print_notice(notice, print);
		while (notice->host_count)
			free((char *)notice->hosts[--notice->host_count]);
		free(notice->hosts);
		free(notice);
	}
	if (notices->is_incomplete)
		print("warning: some messages are lost for lack of memory");
	free(notices->list);
	map_clear(&notices->by_hash, NULL);
	*notices = (struct notices){};
}
