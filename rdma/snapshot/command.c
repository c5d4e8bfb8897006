// SPDX-License-Identifier: GPL-2.0-only
/* rdma snapshot */
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/replace.h"
#include "rdma/cli/args.h"
#include "rdma/snapshot/collect.h"

/* It names every user's processes, and may hold keys. */
#define FILE_MODE 0600

static int arg_intervals(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?:
		       parse_number(cli->keyword, word, 0, SNAPSHOT_MAX_INTERVALS, target);
}

static int check_destination(const char *path)
{
	if (strcmp(path, "-") != 0)
		return replace_check(path);
	if (isatty(STDOUT_FILENO))
		return error_set(EINVAL,
				 "a snapshot is compressed, so it does not go to a terminal");
	return 0;
}

static int fill(int fd, const void *snapshot)
{
	return snapshot_write(snapshot, fd);
}

static int save(const struct snapshot *snapshot, const char *path)
{
	int err;

	if (strcmp(path, "-") != 0)
		return replace_file(path, FILE_MODE, fill, snapshot);
	err = snapshot_write(snapshot, STDOUT_FILENO);
	return err ? error_errno(-err, "cannot write the output") : 0;
}

static void warn_of_gaps(const struct recorder *recorder)
{
	const struct key key = key_of(&(const struct question){ SOURCE_DEVICES }, "");
	const struct answer *devices = snapshot_find(recorder->snapshot, 0, &key);

	if (recorder->unread_count)
		warning("the snapshot has gaps (%zu); the first is %s", recorder->unread_count,
			recorder->first_unread);
	else if (devices && devices->reason)
		warning("the snapshot has no devices: %s", devices->reason);
	if (recorder->is_full)
		warning("the snapshot ends after %zu frames, since another might pass its limit of size",
			recorder->snapshot->frame_count);
}

static int take(struct snapshot *snapshot, u64 intervals, u32 pid, const char *path)
{
	struct recorder recorder;
	int err = recorder_open(&recorder, snapshot);

	/* What the listings warn of is said again when they are replayed. */
	warning_set_handler(NULL);
	if (!err)
		collect(&recorder, intervals, pid);
	warning_set_handler(cli_print_message);
	recorder_close(&recorder);
	err = err ?: recorder.is_out_of_memory ? error_no_memory() : save(snapshot, path);
	if (!err)
		warn_of_gaps(&recorder);
	snapshot_free(snapshot);
	return err;
}

int cmd_snapshot(struct cli *cli)
{
	struct snapshot snapshot = { .interval = NS_PER_SECOND };
	u64 intervals = VALUE_UNKNOWN;
	u32 pid = 0;
	const struct param params[] = {
		{ "interval", arg_seconds, &snapshot.interval },
		{ "count", arg_intervals, &intervals },
		{ "query", arg_flag, &snapshot.has_queries },
		{ "keys", arg_flag, &snapshot.has_keys },
		{ "pid", arg_process, &pid },
		{},
	};
	const char *path;
	int err;

	cli->usage = "Usage: rdma snapshot FILE | - [interval SECONDS] [count N] [query] [keys]\n"
		     "                              [pid PID]\n"
		     "       rdma -S FILE | FOLDER [-S ...] OBJECT [COMMAND]\n";
	if (args_are_help(cli))
		return cmd_help(cli);
	err = arg_word(cli, &path) ?: args_parse(cli, params);
	return err ?: check_destination(path) ?: take(&snapshot, intervals, pid, path);
}
