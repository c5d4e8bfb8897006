// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/watch/snapshots.h"

#define LEAST_GAP_NS (60 * NS_PER_SECOND)
#define PATIENCE_NS (60 * NS_PER_SECOND)
#define MAX_FILES 20
#define MAX_BYTES (256ULL << 20)
/* After the host's name. In UTC, so that the names sort by age. */
#define TIME_FORMAT "-%Y%m%dT%H%M%SZ.rdma"
#define TIME_PATTERN \
	"-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z.rdma"

int snapshots_prepare(struct snapshots *snapshots, struct host *host)
{
	const char *folder = snapshots->folder;
	struct host_identity identity;
	struct stat status;

	if (!folder)
		return 0;
	/* A snapshot shows every user's processes. */
	if ((mkdir(folder, 0700) && errno != EEXIST) || stat(folder, &status))
		return error_errno(errno, "cannot make the folder '%s'", folder);
	if (!S_ISDIR(status.st_mode))
		return error_set(ENOTDIR, "'%s' is not a folder", folder);
	if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS))
		return error_errno(errno, "cannot write to the folder '%s'", folder);
	host->identify(host, &identity);
	memcpy(snapshots->host, identity.name, sizeof(snapshots->host));
	for (char *slash; (slash = strchr(snapshots->host, '/'));)
		*slash = '_';
	return 0;
}

/* The folder may be shared with other hosts, and hold other things. */
static bool is_ours(const struct snapshots *snapshots, const char *name)
{
	const size_t length = strlen(snapshots->host);

	return !strncmp(name, snapshots->host, length) && !fnmatch(TIME_PATTERN, name + length, 0);
}

static void remove_oldest(const struct snapshots *snapshots)
{
	const int folder = open(snapshots->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct dirent **entries = NULL;
	int left = folder < 0 ? 0 : scandir(snapshots->folder, &entries, NULL, alphasort);
	u64 files = 0, bytes = 0;

	while (left-- > 0) {
		const char *name = entries[left]->d_name;
		struct stat status;

		if (is_ours(snapshots, name) &&
		    !fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW)) {
			bytes += status.st_size;
			if ((++files > MAX_FILES || bytes > MAX_BYTES) && unlinkat(folder, name, 0))
				warning("cannot remove old snapshots: %s", strerror(errno));
		}
		free(entries[left]);
	}
	free(entries);
	if (folder >= 0)
		close(folder);
}

/* Returns an errno. */
static int spawn(struct snapshots *snapshots, int messages)
{
	char *const words[] = { (char *)"rdma", (char *)"snapshot", snapshots->path, NULL };
	posix_spawn_file_actions_t files;
	int code;

	posix_spawn_file_actions_init(&files);
	/* It keeps our blocked signals, so the Ctrl-C that ends the watch lets it finish. */
	code = posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
	code = code  ?:
		       posix_spawn(&snapshots->child, "/proc/self/exe", &files, NULL, words,
				   environ);
	posix_spawn_file_actions_destroy(&files);
	return code;
}

static int report_failure(struct log *log, const char *cause)
{
	struct incident failure = { EVENT_SNAPSHOT, LEVEL_WARNING, clock_now() };

	incident_explain(&failure, "%s", cause);
	return log_put(log, &failure, "no snapshot was saved");
}

static int start(struct snapshots *snapshots, struct log *log)
{
	const time_t now = time(NULL);
	char stamp[sizeof("-19700101T000000Z.rdma")];
	int ends[2], code;

	snapshots->started_at = clock_now();
	*snapshots->last_message = '\0';
	strftime(stamp, sizeof(stamp), TIME_FORMAT, gmtime_r(&now, &(struct tm){}));
	snprintf(snapshots->path, sizeof(snapshots->path), "%s%s/%s%s",
		 *snapshots->folder == '-' ? "./" : "", snapshots->folder, snapshots->host, stamp);
	if (pipe2(ends, O_CLOEXEC))
		return report_failure(log, strerror(errno));
	code = spawn(snapshots, ends[1]);
	close(ends[1]);
	snapshots->messages = ends[0];
	if (!code)
		return 0;
	close(ends[0]);
	snapshots->child = 0;
	return report_failure(log, strerror(code));
}

/* True once the child has closed the pipe. Of its lines the last says why it failed. */
static bool read_messages(struct snapshots *snapshots, int wait_ms)
{
	char text[MESSAGE_SIZE * 4];

	while (poll(&(struct pollfd){ snapshots->messages, POLLIN }, 1, wait_ms) > 0) {
		const ssize_t length = read(snapshots->messages, text, sizeof(text));
		const char *line;

		if (length <= 0)
			return true;
		text[length - 1] = '\0';
		line = strrchr(text, '\n');
		snprintf(snapshots->last_message, sizeof(snapshots->last_message), "%.*s",
			 CAUSE_SIZE - 1, line ? line + 1 : text);
	}
	return false;
}

static int report_end(struct snapshots *snapshots, struct log *log)
{
	struct incident saved = { EVENT_SNAPSHOT, .time_ns = clock_now() };

	if (access(snapshots->path, F_OK))
		return report_failure(log, *snapshots->last_message ?
						   snapshots->last_message :
						   "it was killed, or took too long");
	remove_oldest(snapshots);
	if (access(snapshots->path, F_OK))
		return report_failure(log, "it was too large to keep");
	return log_put(log, &saved, "saved %s", snapshots->path);
}

static int collect(struct snapshots *snapshots, struct log *log, int wait_ms)
{
	const bool is_done = read_messages(snapshots, wait_ms);

	if (!is_done && clock_now() < snapshots->started_at + PATIENCE_NS)
		return 0;
	/* One that hangs in the kernel keeps its pipe, and so keeps others from piling up. */
	if (!is_done) {
		kill(snapshots->child, SIGKILL);
		return 0;
	}
	waitpid(snapshots->child, NULL, 0);
	close(snapshots->messages);
	snapshots->child = 0;
	return report_end(snapshots, log);
}

int snapshots_tend(struct snapshots *snapshots, struct log *log)
{
	const bool is_wanted = log->has_trouble;

	if (!snapshots->folder)
		return 0;
	log->has_trouble = false;
	if (snapshots->child)
		return collect(snapshots, log, 0);
	if (is_wanted &&
	    (!snapshots->started_at || clock_now() >= snapshots->started_at + LEAST_GAP_NS))
		return start(snapshots, log);
	return 0;
}

int snapshots_finish(struct snapshots *snapshots, struct log *log)
{
	const int second_ms = 1000;
	int err = snapshots_tend(snapshots, log);

	while (!err && snapshots->child &&
	       clock_now() < snapshots->started_at + PATIENCE_NS + 2 * NS_PER_SECOND)
		err = collect(snapshots, log, second_ms);
	return err;
}
