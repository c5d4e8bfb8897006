// SPDX-License-Identifier: GPL-2.0-only
/*
 * seed FOLDER < commands.txt: run each line on the made-up host, and make of
 * what it read an input for each fuzzer, in FOLDER/FUZZER/. A snapshot holds only
 * what its command asked, so that few mutations are wasted.
 */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "live/live.h"
#include "snapshot/routes.h"
#include "snapshot/snapshot.h"
#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

static struct writer datagrams;
static struct snapshot snapshot;
static struct host made_up;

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

static int keep_answer(struct span bytes, void *context)
{
	struct answer *answer = context;

	if (source_is_list(answer->key.source))
		put_attr(&answer->value, 0, bytes.data, bytes.length);
	else
		put_bytes(&answer->value, bytes.data ?: "", bytes.length);
	return 0;
}

static void keep_outcome(struct answer *answer, const struct question *question)
{
	answer->error = made_up.ask(&live_host, question, keep_answer, answer);
	if (answer->error && question->source < FIRST_SILENT_SOURCE)
		answer->reason = strdup(error_reason());
}

/* The command's own recorder needs a child. Frames after the second stay empty. */
static int record(struct host *host, const struct question *question, answer_fn *take,
		  void *context)
{
	char stand_in[INET6_ADDRSTRLEN];
	struct key key = key_of(question, "");

	while (snapshot.frame_count <= run.sleeps)
		snapshot_add_frame(&snapshot, snapshot.frame_count * NS_PER_SECOND);
	if (key.source == SOURCE_ROUTE && !routes_find_stand_in(host, key.name, stand_in))
		key.name = stand_in;
	if (source_names[key.source] && run.sleeps < 2 &&
	    !frame_find(&snapshot.frames[run.sleeps], &key))
		keep_outcome(snapshot_add_answer(&snapshot, &key), question);
	return made_up.ask(host, question, take, context);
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

/* Run @command, and add what it read to the snapshot. */
static void run_recorded(const char *command)
{
	live_host.ask = record;
	run_command((struct span){ command, strlen(command) }, (struct span){}, (struct span){});
	live_host.ask = made_up.ask;
}

static void save_snapshot(const char *folder, const char *command, unsigned int copies)
{
	run = (struct run){ .out = WRITER_TO_MEMORY };
	for (unsigned int i = 0; i < copies && snapshot.frame_count; i++) {
		snapshot.identity.name[strlen("gpu0")] = '1' + i;
		put_string(&run.out, i ? "\f" : "");
		snapshot_write(&snapshot, STDOUT_FILENO);
	}
	save(folder, "snapshot", command, (struct span){ run.out.data, run.out.length });
	writer_free(&run.out);
}

/* "LINE # OTHER;OTHER": LINE names snapshots, which are to hold what the others read. */
static void make_snapshot_seed(const char *folder, char *line)
{
	char *others = strstr(line, " # "), command[1100];
	const unsigned int copies = others ? 2 : 1;

	snapshot = (struct snapshot){ .interval = NS_PER_SECOND, true, true };
	made_up.identify(&made_up, &snapshot.identity);
	if (others) {
		snprintf(command, sizeof(command), "%.*s", (int)(others - line), line);
		for (others += strlen(" # "); others;)
			run_recorded(strsep(&others, ";"));
	} else {
		snprintf(command, sizeof(command), "%s -S 1", line);
		run_recorded(line);
	}
	save_snapshot(folder, command, copies);
	snapshot_free(&snapshot);
}

static void make_seeds(const char *folder, char *line)
{
	char *command = strndup(line, (strstr(line, " # ") ?: strchr(line, '\0')) - line);

	datagrams = WRITER_TO_MEMORY;
	datagram_tap = note_datagram;
	run_command((struct span){ command, strlen(command) }, (struct span){}, make_up_host());
	save(folder, "netlink", command, (struct span){ datagrams.data, datagrams.length });
	save(folder, "words", command, (struct span){ "\n", 1 });
	writer_free(&datagrams);
	free(command);

	datagram_tap = limit_datagrams;
	make_snapshot_seed(folder, line);
}

int main(int argc, char **argv)
{
	char line[1024];

	if (argc != 2) {
		fputs("Usage: seed FOLDER < commands.txt\n", stderr);
		return EXIT_FAILURE;
	}
	make_up_host();
	made_up = live_host;
	while (fgets(line, sizeof(line), stdin)) {
		*strchrnul(line, '\n') = '\0';
		if (*line && *line != '#')
			make_seeds(argv[1], line);
	}
	return EXIT_SUCCESS;
}
