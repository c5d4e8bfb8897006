// SPDX-License-Identifier: GPL-2.0-only
/* Which process holds the open files of a device that nobody is known to own. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "sys/holder.h"

struct descriptor {
	struct holder holder;
	size_t file;	   /* the first descriptor for the same open file */
	bool is_explained; /* on that first one */
};

struct census {
	dev_t device;
	struct descriptor *descriptors; /* a process's are together */
	size_t count;
};

static int add_descriptor(const struct holder *holder, void *context)
{
	struct census *census = context;
	struct descriptor *new;

	if (holder->device != census->device)
		return 0;
	new = array_add(census->descriptors, census->count);
	if (!new)
		return -ENOMEM;
	new->holder = *holder;
	while (new->file < census->count - 1 &&
	       !holders_share_file(holder, &census->descriptors[new->file].holder))
		new->file++;
	return 0;
}

static size_t end_of_process(const struct census *census, size_t first)
{
	size_t end = first;

	while (end < census->count &&
	       census->descriptors[end].holder.pid == census->descriptors[first].holder.pid)
		end++;
	return end;
}

/* The open files behind the descriptors [first, end), each counted once. */
static size_t count_files(const struct census *census, size_t first, size_t end,
			  bool only_unexplained)
{
	const struct descriptor *all = census->descriptors;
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
static void explain_files(struct census *census, owned_fn *owned, void *context)
{
	struct descriptor *all = census->descriptors;

	for (size_t first = 0, end; first < census->count; first = end) {
		end = end_of_process(census, first);
		if (count_files(census, first, end, false) > owned(all[first].holder.pid, context))
			continue;
		for (size_t i = first; i < end; i++)
			all[all[i].file].is_explained = true;
	}
}

static struct heir choose_heir(const struct census *census, owned_fn *owned, void *context)
{
	struct heir heir = {};

	for (size_t first = 0, end; first < census->count; first = end) {
		const u32 pid = census->descriptors[first].holder.pid;
		size_t unexplained;

		end = end_of_process(census, first);
		unexplained = count_files(census, first, end, true);
		if (unexplained <= owned(pid, context))
			continue;
		if (heir.files)
			return (struct heir){};
		heir = (struct heir){ pid, unexplained - owned(pid, context) };
	}
	return heir;
}

int holders_find_heir(dev_t device, owned_fn *owned, void *context, struct heir *heir)
{
	struct census census = { .device = device };
	const int err = holders_in_system(add_descriptor, &census);

	*heir = (struct heir){};
	if (!err) {
		explain_files(&census, owned, context);
		*heir = choose_heir(&census, owned, context);
	}
	free(census.descriptors);
	return err;
}
