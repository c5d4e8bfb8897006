// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "sys/holder.h"

struct open_file {
	size_t counted_in; /* the last round */
	bool is_explained;
};

struct search {
	struct holders holders;
	const struct map *owned;
	struct map files; /* struct open_file, by number */
	size_t round;
};

int holders_read(struct host *host, u32 pid, dev_t device, struct holders *holders)
{
	const struct question question = { SOURCE_HOLDERS, .pid = pid, .id = device };
	struct writer text = WRITER_TO_MEMORY;
	int err = host_read(host, &question, &text);
	unsigned int major, minor;
	struct holder new, *slot;

	*holders = (struct holders){};
	for (char *rest = *writer_string(&text) ? text.data : NULL; rest && !err;) {
		if (sscanf(strsep(&rest, "\n"), "%u %d %u:%u %u", &new.pid, &new.fd, &major, &minor,
			   &new.file) != 5)
			continue;
		new.device = makedev(major, minor);
		slot = array_add(holders->list, holders->count);
		if (slot)
			*slot = new;
		else
			err = -ENOMEM;
	}
	writer_free(&text);
	return err;
}

static size_t end_of_process(const struct holders *holders, size_t first)
{
	size_t end = first;

	while (end < holders->count && holders->list[end].pid == holders->list[first].pid)
		end++;
	return end;
}

static struct open_file *file_at(const struct search *search, size_t index)
{
	return map_get(&search->files, search->holders.list[index].file);
}

/* By how many the open files behind one process's descriptors [first, end) exceed its own. */
static size_t count_excess(struct search *search, size_t first, size_t end, bool only_unexplained)
{
	const size_t *owned = map_get(search->owned, search->holders.list[first].pid);
	size_t count = 0;

	search->round++;
	for (size_t i = first; i < end; i++) {
		struct open_file *file = file_at(search, i);

		count += file->counted_in != search->round &&
			 !(only_unexplained && file->is_explained);
		file->counted_in = search->round;
	}
	return count - min_u64(count, owned ? *owned : 0);
}

/* Then a forked child is no suspect for what its living parent owns. */
static void explain_files(struct search *search)
{
	for (size_t first = 0, end; first < search->holders.count; first = end) {
		end = end_of_process(&search->holders, first);
		if (count_excess(search, first, end, false))
			continue;
		for (size_t i = first; i < end; i++)
			file_at(search, i)->is_explained = true;
	}
}

static struct sole_holder choose_sole(struct search *search)
{
	struct sole_holder sole = {};

	for (size_t first = 0, end, excess; first < search->holders.count; first = end) {
		end = end_of_process(&search->holders, first);
		excess = count_excess(search, first, end, true);
		if (excess && sole.files)
			return (struct sole_holder){};
		if (excess)
			sole = (struct sole_holder){ search->holders.list[first].pid, excess };
	}
	return sole;
}

int holders_find_sole(struct host *host, dev_t device, const struct map *owned,
		      struct sole_holder *sole)
{
	struct search search = { .owned = owned };
	int err = holders_read(host, 0, device, &search.holders);

	*sole = (struct sole_holder){};
	array_for_each(holder, search.holders.list, search.holders.count)
		if (!err && !map_get_or_add(&search.files, holder->file, sizeof(struct open_file)))
			err = -ENOMEM;
	if (!err) {
		explain_files(&search);
		*sole = choose_sole(&search);
	}
	map_clear(&search.files, free);
	free(search.holders.list);
	if (err && err != -ENOMEM && !is_unread(err))
		host_note_gap(host, "cannot look for those who have the device open: %s",
			      strerror(-err));
	return err == -ENOMEM ? err : 0;
}
