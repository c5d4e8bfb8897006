// SPDX-License-Identifier: GPL-2.0-only
/*
 * A scene has the syntax of a batch file. ATTRS are words of notation.c.
 *
 *   device NAME PORTS ATTRS              the lines that follow are about this device
 *   object KIND ID ATTRS
 *   lasting KIND COUNT FIRST STEP ATTRS  many objects
 *   transient KIND COUNT FIRST STEP ATTRS  the same, for churn to delete and make
 *   vanish N                             the device goes after N datagrams of objects
 *   reply COMMAND [ATTRS : [ATTRS]]      answer the requests that have the first ATTRS
 *   fail ERRNO COMMAND [ATTRS [: TEXT]]  refuse them; the first rule that fits counts
 *   hang COMMAND [ATTRS]                 never return from them, as with stuck firmware
 *   event ATTRS | overflow               what a listener reads next
 *   churn SEED N                         change N objects before each datagram
 *   small-datagrams PERCENT              how often the kernel finds only one free page
 *   shows-driver-qps                     a kernel from before it could hide them
 *   tells-maxima                         a kernel whose summary has the device's limits
 *   netdev NAME WORDS                    see netdevs.c
 *   false-length N                       what every message claims as its length
 *   route junk=hex:BYTES                 the payload that answers any question for a route
 *   root FOLDER                          where /sys and /dev are; see files.c
 */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/script.h"
#include "tests/cli/fake/fake.h"

struct scene scene;

static const char *next_word(char ***words)
{
	if (!**words)
		scene_error("a line ends too soon\n");
	return *(*words)++;
}

static u32 next_number(char ***words)
{
	return strtoul(next_word(words), NULL, 0);
}

static struct fake_device *current_device(void)
{
	if (!scene.device_count)
		scene_error("there is no device yet\n");
	return &scene.devices[scene.device_count - 1];
}

/* The current device's index, if there is one, and then @words. */
static struct span read_device_attrs(struct writer *attrs, char ***words)
{
	const struct span rest = read_attrs(words);

	if (scene.device_count)
		put_attr(attrs, RDMA_NLDEV_ATTR_DEV_INDEX, &(u32){ scene.device_count - 1 }, 4);
	put_bytes(attrs, rest.data, rest.length);
	free((char *)rest.data);
	return (struct span){ attrs->data, attrs->length };
}

static void add_device(char **words)
{
	struct fake_device *device = array_add(scene.devices, scene.device_count);
	struct writer attrs = WRITER_TO_MEMORY;

	put_text_attr(&attrs, RDMA_NLDEV_ATTR_DEV_NAME, next_word(&words));
	put_attr(&attrs, RDMA_NLDEV_ATTR_PORT_INDEX, &(u32){ next_number(&words) }, 4);
	device->attrs = read_device_attrs(&attrs, &words);
}

static struct table *next_table(char ***words)
{
	const char *name = next_word(words);

	for (size_t i = 0; i < KIND_COUNT; i++)
		if (!strcmp(kinds[i].name, name))
			return &current_device()->tables[i];
	scene_error("unknown kind '%s'\n", name);
}

static int compare_entries(const void *a, const void *b)
{
	return compare_u64(((const struct entry *)a)->id, ((const struct entry *)b)->id);
}

static void add_entries(char **words, bool are_many, bool are_transient)
{
	struct table *table = next_table(&words);
	const u32 count = are_many ? next_number(&words) : 1;
	const u32 first = next_number(&words);
	const u32 step = are_many ? next_number(&words) : 0;
	const struct span attrs = read_attrs(&words);

	for (u32 i = 0; i < count; i++)
		*array_add(table->entries, table->count) = (struct entry){ first + i * step, attrs,
									   are_transient };
	qsort(table->entries, table->count, sizeof(*table->entries), compare_entries);
}

int errno_by_name(const char *name)
{
	for (int code = 1; code <= EHWPOISON; code++)
		if (!strcmp(strerrorname_np(code) ?: "?", name))
			return code;
	return 0;
}

static void add_rule(const char *verb, char **words)
{
	struct rule *rule = array_add(scene.rules, scene.rule_count);
	const bool fails = !strcmp(verb, "fail");

	rule->hangs = !strcmp(verb, "hang");
	rule->error = fails ? errno_by_name(next_word(&words)) : 0;
	if (fails && !rule->error)
		scene_error("unknown errno '%s'\n", words[-1]);
	rule->command = command_by_name(next_word(&words));
	rule->match = read_device_attrs(&WRITER_TO_MEMORY, &words);
	if (fails)
		rule->reason = *words ? strdup(*words) : NULL;
	else
		rule->reply = read_attrs(&words);
}

static void read_line(const char *verb, char **words)
{
	if (!strcmp(verb, "device")) {
		add_device(words);
	} else if (!strcmp(verb, "object")) {
		add_entries(words, false, false);
	} else if (!strcmp(verb, "lasting") || !strcmp(verb, "transient")) {
		add_entries(words, true, *verb == 't');
	} else if (!strcmp(verb, "vanish")) {
		current_device()->datagrams_left = next_number(&words);
	} else if (!strcmp(verb, "reply") || !strcmp(verb, "fail") || !strcmp(verb, "hang")) {
		add_rule(verb, words);
	} else if (!strcmp(verb, "event")) {
		array_add(scene.events, scene.event_count)->reply = read_attrs(&words);
	} else if (!strcmp(verb, "overflow")) {
		array_add(scene.events, scene.event_count)->error = ENOBUFS;
	} else if (!strcmp(verb, "churn")) {
		scene.seed = next_number(&words);
		scene.churn = next_number(&words);
	} else if (!strcmp(verb, "small-datagrams")) {
		scene.small_percent = next_number(&words);
	} else if (!strcmp(verb, "shows-driver-qps")) {
		scene.shows_driver_qps = true;
	} else if (!strcmp(verb, "tells-maxima")) {
		scene.tells_maxima = true;
	} else if (!strcmp(verb, "netdev") && *words) {
		netdev_add(words);
	} else if (!strcmp(verb, "false-length")) {
		scene.false_length = next_number(&words);
	} else if (!strcmp(verb, "route")) {
		scene.route = read_attrs(&words);
	} else if (!strcmp(verb, "root")) {
		scene.root = strdup(next_word(&words));
	} else {
		scene_error("unknown line '%s'\n", verb);
	}
}

void scene_load(const char *path)
{
	static struct script script;
	int result;

	script.file = fopen(path, "re");
	if (!script.file)
		scene_error("cannot open %s\n", path);
	while ((result = script_next(&script)) > 0)
		read_line(script.words[0], script.words + 1);
	if (result)
		scene_error("%s\n", error_message());
	fclose(script.file);
}
