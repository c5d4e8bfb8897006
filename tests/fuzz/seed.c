// SPDX-License-Identifier: GPL-2.0-only
/*
 * seed FOLDER < commands.txt: run each line on the made-up host, and make of
 * what it read an input for each fuzzer, in FOLDER/FUZZER/.
 */
#include <limits.h>
#include <stdlib.h>

#include "base/map.h"
#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

static struct writer datagrams, files;
static struct map seen_files;

/* In the form of netlink_fuzzer.c. The fake kernel puts one message in a datagram. */
static int note_datagram(const void *bytes, size_t length)
{
	const int error = limit_datagrams(bytes, length);
	struct nlmsghdr header = *(const struct nlmsghdr *)bytes;

	if (error)
		return error;
	header.nlmsg_seq = 0;
	put_bytes(&datagrams, &(u16){ length }, sizeof(u16));
	put_bytes(&datagrams, &header, sizeof(header));
	put_bytes(&datagrams, (const char *)bytes + sizeof(header), length - sizeof(header));
	return 0;
}

static void note_file(const struct file *file)
{
	/* These two are the fake kernel's. */
	if (map_get(&seen_files, (uintptr_t)file) || !strncmp(file->path.data, "/scene\n", 7) ||
	    !strncmp(file->path.data, "/dev/null\n", 10))
		return;
	map_put(&seen_files, (uintptr_t)file, (void *)file);
	put_format(&files, "@ %.*s\n", (int)file->path.length, file->path.data);
	put_bytes(&files, file->content.data, file->content.length);
}

static void save(const char *folder, const char *fuzzer, const char *command, struct span rest)
{
	char path[PATH_MAX];
	FILE *seed;

	if (!rest.length)
		return;
	snprintf(path, sizeof(path), "%s/%s/%016llx", folder, fuzzer,
		 hash_bytes(0, command, strlen(command)));
	seed = fopen(path, "we");
	if (!seed || fprintf(seed, "%s\n", command) < 0 ||
	    fwrite(rest.data, rest.length, 1, seed) != 1 || fclose(seed)) {
		perror(path);
		exit(EXIT_FAILURE);
	}
}

static void make_seeds(const char *folder, const char *command)
{
	datagrams = files = WRITER_TO_MEMORY;
	run_command((struct span){ command, strlen(command) }, (struct span){});
	save(folder, "netlink", command, (struct span){ datagrams.data, datagrams.length });
	save(folder, "files", command, (struct span){ files.data, files.length });
	save(folder, "words", command, (struct span){ "\n", 1 });

	writer_free(&datagrams);
	writer_free(&files);
	map_clear(&seen_files, NULL);
}

int main(int argc, char **argv)
{
	char line[1024];

	if (argc != 2) {
		fputs("Usage: seed FOLDER < commands.txt\n", stderr);
		return EXIT_FAILURE;
	}
	datagram_tap = note_datagram;
	file_tap = note_file;
	while (fgets(line, sizeof(line), stdin)) {
		*strchrnul(line, '\n') = '\0';
		if (*line && *line != '#')
			make_seeds(argv[1], line);
	}
	return EXIT_SUCCESS;
}
