// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/cli/cli.h"
#include "rdma/cli/notices.h"

static const char *visited_host = "";
static struct notices notices;

static bool get_host(const struct field *field, const void *data, struct value *value)
{
	value->text = visited_host;
	return true;
}

const struct field host_field = { "host", KIND_TEXT, .get = get_host,
				  .help = "the host of its snapshot" };

void fleet_speak_of(const char *host)
{
	visited_host = host;
}

/* Takes over @path, which is NULL if there was no memory for it. */
static int add_path(struct fleet *fleet, char *path)
{
	char **slot = path ? array_add(fleet->paths, fleet->count) : NULL;

	if (!slot) {
		free(path);
		return error_no_memory();
	}
	*slot = path;
	fleet->is_many |= fleet->count > 1;
	return 0;
}

/* A link that leads nowhere is added too, so that it gets named. */
static int add_if_file(struct fleet *fleet, const char *folder, const char *name)
{
	struct stat file;
	char *path;

	if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) <
	    0)
		return error_no_memory();
	if (*name != '.' && (stat(path, &file) || S_ISREG(file.st_mode)))
		return add_path(fleet, path);
	free(path);
	return 0;
}

static int add_folder(struct fleet *fleet, const char *folder)
{
	const size_t earlier = fleet->count;
	struct dirent **entries;
	const int count = scandir(folder, &entries, NULL, versionsort);
	int err = 0;

	if (count < 0)
		return error_errno(errno, "cannot read the folder '%s'", folder);
	for (int i = 0; i < count; i++) {
		err = err ?: add_if_file(fleet, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	fleet->is_many = true;
	if (!err && fleet->count == earlier)
		return error_set(ENOENT, "the folder '%s' holds no file", folder);
	return err;
}

int fleet_add(struct fleet *fleet, const char *path)
{
	struct stat file;

	if (strcmp(path, "-") != 0 && !stat(path, &file) && S_ISDIR(file.st_mode))
		return add_folder(fleet, path);
	return add_path(fleet, strdup(path));
}

/* Standard input can be read only once, so a batch keeps what is in memory. */
int fleet_open(struct fleet *fleet, size_t index, struct session *session)
{
	int err = 0;

	session_close(session);
	if (fleet->path != fleet->paths[index]) {
		snapshot_free(&fleet->snapshot);
		err = snapshot_read(&fleet->snapshot, fleet->paths[index]);
	}
	fleet->path = err ? NULL : fleet->paths[index];
	replay_init(&fleet->replay, &fleet->snapshot);
	session_open(session, &fleet->replay.host);
	visited_host = fleet->snapshot.identity.name;
	return err;
}

int fleet_check_gaps(struct fleet *fleet, struct host *host, int result)
{
	if (result >= 0 && host_take_gap(host))
		warning("the answer may be incomplete: %s", error_reason());
	host->gap[0] = '\0';
	if (!*fleet->replay.unread || result < 0)
		return result;
	error_format("error: ", "the answer may be incomplete, since this is unknown: %s",
		     fleet->replay.unread);
	if (!result)
		return -ENOMSG;
	warning("%s", error_reason());
	return result;
}

void fleet_free(struct fleet *fleet)
{
	snapshot_free(&fleet->snapshot);
	while (fleet->count)
		free(fleet->paths[--fleet->count]);
	free(fleet->paths);
	*fleet = (struct fleet){};
}

static void keep_notice(const char *message)
{
	notices_add(&notices, message, visited_host);
}

static void count_result(struct fleet_outcome *outcome, int result)
{
	char message[MESSAGE_SIZE];

	if (result >= 0) {
		outcome->answered++;
		outcome->status = max_u64(outcome->status, result);
		return;
	}
	outcome->failed++;
	snprintf(message, sizeof(message), "error: %s", error_reason());
	keep_notice(message);
}

int fleet_visit(struct fleet *fleet, struct session *session, host_fn *visit, void *context,
		struct fleet_outcome *outcome)
{
	bool stop = false;
	int result = 0;

	*outcome = (struct fleet_outcome){};
	warning_set_handler(keep_notice);
	for (size_t i = 0; i < fleet->count && !stop; i++) {
		if (cli_report(fleet_open(fleet, i, session))) {
			outcome->failed++;
			continue;
		}
		result = fleet_check_gaps(fleet, session->host, visit(fleet, context, &stop));
		if (!stop || result >= 0)
			count_result(outcome, result);
	}
	warning_set_handler(cli_print_message);
	return stop && result < 0 ? result : 0;
}

void fleet_print_messages(void)
{
	notices_flush(&notices, cli_print_message);
}
