// SPDX-License-Identifier: GPL-2.0-only
/* getpwuid() through the host's getent(1): a cluster's users are seldom in /etc/passwd. */
#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/map.h"
#include "static/wrap.h"

struct user {
	struct passwd entry;
	struct passwd *found; /* that entry, or NULL */
	bool was_asked_for;
	char strings[4096];
};

/* These return 0 or a positive errno. */
static int start_getent(uid_t uid, int output, pid_t *pid)
{
	char number[sizeof("4294967295")];
	const char *const words[] = { "getent", "passwd", number, NULL };
	posix_spawn_file_actions_t actions;
	int code;

	snprintf(number, sizeof(number), "%u", uid);
	posix_spawn_file_actions_init(&actions);
	code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ?:
		       posix_spawnp(pid, words[0], &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static int ask_getent(uid_t uid, struct user *user)
{
	int ends[2], code;
	FILE *answer;
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	answer = fdopen(ends[0], "r");
	code = answer ? start_getent(uid, ends[1], &pid) : errno;
	close(ends[1]);
	if (!answer) {
		close(ends[0]);
		return code;
	}
	fgetpwent_r(answer, &user->entry, user->strings, sizeof(user->strings), &user->found);
	fclose(answer);
	if (!code)
		waitpid(pid, NULL, 0);
	return code;
}

WRAP(struct passwd *, getpwuid, uid_t uid)
{
	static struct map users;
	struct user *user = map_get_or_add(&users, uid, sizeof(*user));
	int code;

	if (!user)
		return NULL;
	code = user->was_asked_for ? 0 : ask_getent(uid, user);
	user->was_asked_for = true;
	if (code)
		warning("the name of user %u is unknown (the static build needs getent: %s)", uid,
			strerror(code));
	return user->found;
}
