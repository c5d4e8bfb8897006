// SPDX-License-Identifier: GPL-2.0-only
/*
 * Borrows a process's uverbs descriptor for one round of questions. It is given back
 * before the answers are passed on: a borrowed one keeps a dead owner's memory pinned.
 */
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "lib/live/handles.h"
#include "lib/live/sources.h"

static const struct kind {
	const char *name;
	size_t size;
	int (*query)(const struct round *round);
} kinds[] = {
	{ "ctx", sizeof(struct queried_context), query_context },
	{ "pd", sizeof(struct queried_pd), query_pds },
	{ "mr", sizeof(struct queried_mr), query_mrs },
	{ "qp", sizeof(struct queried_qp), query_qps },
};

static int refuse_borrowing(u32 pid, int code)
{
	/* It has closed the file meanwhile, perhaps on its way out. */
	if (code == EBADF || code == ESRCH)
		return 0;
	return error_errno(code, "cannot borrow a descriptor of process %u", pid);
}

static int borrow(int pidfd, const struct kind *kind, struct round *round)
{
	const struct question *question = round->question;
	struct stat status;
	int err = 0;

	round->uverbs = (struct uverbs){ syscall(SYS_pidfd_getfd, pidfd, (int)question->id, 0),
					 question->node.driver_id };
	if (round->uverbs.fd < 0)
		return refuse_borrowing(question->pid, errno);
	/* The number may have gone to another file since we looked. */
	if (!fstat(round->uverbs.fd, &status) && S_ISCHR(status.st_mode) &&
	    status.st_rdev == question->node.number)
		err = kind->query(round) ?: -round->answers->error;
	close(round->uverbs.fd);
	if (err == -EIO)
		return error_set(ENODEV, "device %s has been removed", question->device->name);
	return err ? error_errno(-err, "cannot query descriptor %llu of process %u", question->id,
				 question->pid) :
		     0;
}

int borrow_and_query(const struct question *question, answer_fn *take, void *context)
{
	const int pidfd = syscall(SYS_pidfd_open, question->pid, 0);
	struct writer answers = WRITER_TO_MEMORY;
	const struct kind *kind = kinds;
	int err;

	if (pidfd < 0)
		return error_errno(errno, "cannot open process %u", question->pid);
	while (strcmp(kind->name, question->name) != 0)
		kind++;
	err = borrow(pidfd, kind, &(struct round){ question, &answers });
	if (!err && poll(&(struct pollfd){ pidfd, POLLIN }, 1, 0) > 0)
		err = error_set(ESRCH, "process %u exited during the query", question->pid);
	close(pidfd);
	for (size_t at = 0; at < answers.length && !err; at += kind->size)
		err = take((struct span){ answers.data + at, kind->size }, context);
	writer_free(&answers);
	return err;
}
