// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files of devices and of the machine, under the scene's root. Reading one that holds only the
 * name of an errno fails with that. $FAKE_LOG gets a line for each file that is read.
 */
#include <limits.h>
#include <stdlib.h>

#include "lib/live/sources.h"
#include "tests/cli/fake/fake.h"

typedef int reader_fn(const struct question *question, struct writer *text);

reader_fn __wrap_read_file, __wrap_read_folder, __wrap_read_status, __wrap_read_link;
reader_fn __real_read_file, __real_read_folder, __real_read_status, __real_read_link;

static bool is_made_up(const struct question *question)
{
	static const char *const others[] = { "/sys/",	       "/proc/self/root/", "/proc/cpuinfo",
					      "/proc/driver/", "/proc/sys/net/",   "/proc/uptime" };
	bool is_other = false;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		is_other |= starts_with(question->name, others[i]);
	return scene.root && (is_other || is_device_file(question->name));
}

static int read_under_root(reader_fn *read, const struct question *question, struct writer *text)
{
	struct question moved = *question;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", is_made_up(question) ? scene.root : "",
		 question->name);
	moved.name = path;
	return read(&moved, text);
}

static void log_read(const char *name)
{
	const char *path = getenv("FAKE_LOG");
	FILE *log = path ? fopen(path, "ae") : NULL;

	if (log) {
		fprintf(log, "read %s\n", name);
		fclose(log);
	}
}

int __wrap_read_file(const struct question *question, struct writer *text)
{
	const int err = read_under_root(__real_read_file, question, text);
	char word[32] = "";

	if (!is_made_up(question))
		return err;
	log_read(question->name);
	sscanf(writer_string(text), "%31s", word);
	return err ?: -errno_by_name(word);
}

int __wrap_read_folder(const struct question *question, struct writer *text)
{
	return read_under_root(__real_read_folder, question, text);
}

int __wrap_read_status(const struct question *question, struct writer *text)
{
	return read_under_root(__real_read_status, question, text);
}

int __wrap_read_link(const struct question *question, struct writer *text)
{
	return read_under_root(__real_read_link, question, text);
}
