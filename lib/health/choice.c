// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "health/choice.h"
#include "sys/file.h"

const struct library_variables library_variables[LIBRARIES] = {
	[LIBRARY_NCCL] = { "NCCL_IB_HCA", "NCCL_IB_GID_INDEX", "NCCL_IB_TC" },
	[LIBRARY_UCX] = { "UCX_NET_DEVICES", "UCX_IB_GID_INDEX", "UCX_IB_TRAFFIC_CLASS" },
};

/* Both libraries choose for themselves if it is "auto" or -1. */
static u64 number_of(const char *variables, const char *name)
{
	const char *value = file_find_setting(variables, name) ?: "";

	return *value >= '0' && *value <= '9' ? strtoull(value, NULL, 0) : VALUE_UNKNOWN;
}

/* NAME[:PORT], up to the next comma. */
static int add_entry(struct choice *choice, const char *text)
{
	const size_t length = strcspn(text, ":,\n");
	struct choice_entry *entry = length ? array_add(choice->entries, choice->count) : NULL;

	if (!entry)
		return length ? -ENOMEM : 0;
	snprintf(entry->name, sizeof(entry->name), "%.*s", (int)length, text);
	entry->port = text[length] == ':' ? strtoul(text + length + 1, NULL, 10) : PORT_ANY;
	return 0;
}

/* NCCL takes each name as a prefix, unless the list begins with "=". */
int choice_parse(const char *variables, enum library library, struct choice *choice)
{
	const struct library_variables *names = &library_variables[library];
	const char *list = file_find_setting(variables, names->devices) ?: "";
	int err = 0;

	*choice = (struct choice){ .excludes = *list == '^',
				   .gid_index = number_of(variables, names->gid_index),
				   .traffic_class = number_of(variables, names->traffic_class) };
	if (library == LIBRARY_NCCL && number_of(variables, "NCCL_IB_DISABLE") == 1) {
		*choice = (struct choice){ .is_off = true,
					   .gid_index = VALUE_UNKNOWN,
					   .traffic_class = VALUE_UNKNOWN };
		return 0;
	}
	list += choice->excludes;
	choice->takes_prefixes = library == LIBRARY_NCCL && *list != '=';
	list += library == LIBRARY_NCCL && *list == '=';
	if (library == LIBRARY_UCX && starts_with(list, "all\n"))
		return 0;
	for (; *list && *list != '\n' && !err; list += *list == ',') {
		err = add_entry(choice, list);
		list += strcspn(list, ",\n");
	}
	return err;
}

bool choice_entry_fits(const struct choice *choice, const struct choice_entry *entry,
		       const struct port *port)
{
	if (entry->port != PORT_ANY && entry->port != port->number)
		return false;
	return choice->takes_prefixes ? starts_with(port->device, entry->name) :
					!strcmp(port->device, entry->name);
}

bool choice_allows(const struct choice *choice, const struct port *port)
{
	array_for_each(entry, choice->entries, choice->count)
		if (choice_entry_fits(choice, entry, port))
			return !choice->excludes;
	return choice->excludes || !choice->count;
}

bool choice_spells_out(const struct choice *choice, const struct port *port)
{
	array_for_each(entry, choice->entries, choice->count)
		if (choice_entry_fits(choice, entry, port) && !strcmp(entry->name, port->device))
			return true;
	return false;
}
