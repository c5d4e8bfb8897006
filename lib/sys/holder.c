// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/array.h"
#include "sys/holder.h"

struct descriptor {
	u32 pid;
	size_t file;	   /* the first descriptor for the same open file */
	bool is_explained; /* on that first one */
};

struct descriptors {
	struct descriptor *list; /* a process's are together */
	size_t count;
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
		if (sscanf(strsep(&rest, "\n"), "%u %d %u:%u", &new.pid, &new.fd, &major, &minor) !=
		    4)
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

bool holders_share_file(struct host *host, const struct holder *a, const struct holder *b)
{
	char pair[4 * sizeof("-2147483648")];

	snprintf(pair, sizeof(pair), "%u %d %u %d", a->pid, a->fd, b->pid, b->fd);
	return a->device == b->device &&
	       !host_confirm(host, &(const struct question){ SOURCE_SAME_FILE, .name = pair });
}

static int match_files(struct host *host, const struct holders *holders, struct descriptors *all)
{
	for (size_t i = 0; i < holders->count; i++) {
		struct descriptor *new = array_add(all->list, all->count);

		if (!new)
			return -ENOMEM;
		new->pid = holders->list[i].pid;
		while (new->file < i &&
		       !holders_share_file(host, &holders->list[i], &holders->list[new->file]))
			new->file++;
	}
	return 0;
}

static size_t end_of_process(const struct descriptors *descriptors, size_t first)
{
	size_t end = first;

	while (end < descriptors->count &&
	       descriptors->list[end].pid == descriptors->list[first].pid)
		end++;
	return end;
}

/* The open files behind the descriptors [first, end), each counted once. */
static size_t count_files(const struct descriptors *descriptors, size_t first, size_t end,
			  bool only_unexplained)
{
	const struct descriptor *all = descriptors->list;
	size_t count = 0;

	for (size_t i = first; i < end; i++) {
		size_t earlier = first;

		while (all[earlier].file != all[i].file)
			earlier++;
		count += earlier == i && !(only_unexplained && all[all[i].file].is_explained);
	}
	return count;
}

/* Then a forked child is no suspect for what its living parent owns. */
static void explain_files(struct descriptors *descriptors, owned_fn *owned, void *context)
{
	struct descriptor *all = descriptors->list;

	for (size_t first = 0, end; first < descriptors->count; first = end) {
		end = end_of_process(descriptors, first);
		if (count_files(descriptors, first, end, false) > owned(all[first].pid, context))
			continue;
		for (size_t i = first; i < end; i++)
			all[all[i].file].is_explained = true;
	}
}

static struct sole_holder choose_sole(const struct descriptors *descriptors, owned_fn *owned,
				      void *context)
{
	struct sole_holder sole = {};

	for (size_t first = 0, end; first < descriptors->count; first = end) {
		const u32 pid = descriptors->list[first].pid;
		size_t unexplained;

		end = end_of_process(descriptors, first);
		unexplained = count_files(descriptors, first, end, true);
		if (unexplained <= owned(pid, context))
			continue;
		if (sole.files)
			return (struct sole_holder){};
		sole = (struct sole_holder){ pid, unexplained - owned(pid, context) };
	}
	return sole;
}

int holders_find_sole(struct host *host, dev_t device, owned_fn *owned, void *context,
		      struct sole_holder *sole)
{
	struct descriptors descriptors = {};
	struct holders holders;
	const int err = holders_read(host, 0, device, &holders) ?:
				match_files(host, &holders, &descriptors);

	*sole = (struct sole_holder){};
	if (!err) {
		explain_files(&descriptors, owned, context);
		*sole = choose_sole(&descriptors, owned, context);
	}
	free(descriptors.list);
	free(holders.list);
	return err == -ENOMEM ? err : 0;
}
