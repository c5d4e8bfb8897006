// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "live/guard.h"

/* A question with what it points to. The child has the tables of objects already. */
struct parcel {
	struct question question;
	struct device device;
	char name[PATH_MAX];
};

enum packet_kind {
	PACKET_ANSWER,
	PACKET_WARNING,
	PACKET_DEBUG,
	PACKET_END
};

/* Comes before its bytes. Messages have their terminator among those. */
struct packet {
	enum packet_kind kind;
	int error;
	size_t length;
};

static struct writer to_parent;

static void send_packet(enum packet_kind kind, int error, struct span bytes)
{
	put_bytes(&to_parent, &(const struct packet){ kind, error, bytes.length },
		  sizeof(struct packet));
	put_bytes(&to_parent, bytes.data ?: "", bytes.length);
}

static int send_answer(struct span answer, void *context)
{
	send_packet(PACKET_ANSWER, 0, answer);
	return -to_parent.error;
}

/* The parent adds the word before the colon again. */
static void send_message(enum packet_kind kind, const char *message)
{
	message = strchr(message, ':') + strlen(": ");
	send_packet(kind, 0, (struct span){ message, strlen(message) + 1 });
	writer_flush(&to_parent);
}

static void send_warning(const char *message)
{
	send_message(PACKET_WARNING, message);
}

static void send_debug(const char *message)
{
	send_message(PACKET_DEBUG, message);
}

static _Noreturn void serve(const struct guard *guard, int fd)
{
	struct parcel parcel;
	int err;

	/* Whoever reads our output must not have to wait for a stuck child. */
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(open("/dev/null", O_RDWR | O_CLOEXEC), stream);
	if (guard->needs_no_files) {
		fd = dup2(fd, STDERR_FILENO + 1);
		syscall(SYS_close_range, fd + 1, UINT_MAX, 0);
	}
	to_parent = WRITER_TO_FD(fd);
	warning_set_handler(send_warning);
	debug_set_handler(debug_is_on() ? send_debug : NULL);
	while (recv(fd, &parcel, sizeof(parcel), MSG_WAITALL) == sizeof(parcel)) {
		parcel.question.device = parcel.question.device ? &parcel.device : NULL;
		parcel.question.name = parcel.question.name ? parcel.name : NULL;
		error_format("", "%s", "");
		err = guard->ask(&parcel.question, send_answer, NULL);
		send_packet(PACKET_END, err,
			    (struct span){ error_reason(), strlen(error_reason()) + 1 });
		writer_flush(&to_parent);
	}
	_exit(0);
}

/* Hangs come in crowds, and all their waits add up. */
static unsigned int patience_ms(const struct guard *guard)
{
	return max_u64(guard->limit_ms >> min_u64(guard->hang_count, 31), guard->least_limit_ms);
}

static int start(struct guard *guard)
{
	const unsigned int limit_ms = patience_ms(guard);
	const struct timeval limit = { limit_ms / 1000, limit_ms % 1000 * 1000L };
	int ends[2], code;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(errno, "cannot make a socket");
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	guard->replies = fdopen(ends[0], "r");
	guard->child = guard->replies ? fork() : -1;
	if (!guard->child) {
		close(ends[0]);
		serve(guard, ends[1]);
	}
	code = errno;
	close(ends[1]);
	if (guard->child > 0)
		return 0;
	guard->child = 0;
	if (guard->replies)
		fclose(guard->replies);
	else
		close(ends[0]);
	return error_errno(code, "cannot start a process");
}

/* One that is stuck may not even be able to die, so it is not waited for. */
static void end_child(struct guard *guard, bool may_be_stuck)
{
	kill(guard->child, SIGKILL);
	waitpid(guard->child, NULL, may_be_stuck ? WNOHANG : 0);
	fclose(guard->replies);
	guard->child = 0;
}

void guard_stop(struct guard *guard)
{
	if (guard->child)
		end_child(guard, false);
}

void guard_reset(struct guard *guard)
{
	guard_stop(guard);
	guard->hang_count = 0;
}

static int receive(struct guard *guard, void *bytes, size_t length)
{
	const unsigned int waited_ms = patience_ms(guard);
	size_t done = 0;

	/* A timed read is not resumed after a stop signal. */
	do {
		clearerr(guard->replies);
		done += fread((char *)bytes + done, 1, length - done, guard->replies);
	} while (done < length && ferror(guard->replies) && errno == EINTR);
	if (done == length)
		return 0;
	if (feof(guard->replies))
		return error_set(ENOMSG, "the process that read it died");
	guard->hang_count++;
	return error_set(ENOMSG, "no answer came within %g s", waited_ms / 1e3);
}

static int receive_packet(struct guard *guard, struct packet *packet, struct writer *bytes)
{
	const int err = receive(guard, packet, sizeof(*packet));

	if (err)
		return err;
	if (!writer_reserve(bytes, packet->length))
		return error_no_memory();
	return receive(guard, bytes->data, packet->length);
}

static int send_question(const struct guard *guard, const struct question *question)
{
	struct parcel parcel = { *question };

	if (question->device)
		parcel.device = *question->device;
	snprintf(parcel.name, sizeof(parcel.name), "%s", question->name ?: "");
	if (send(fileno(guard->replies), &parcel, sizeof(parcel), MSG_NOSIGNAL) != sizeof(parcel))
		return error_set(ENOMSG, "the process that read it died");
	return 0;
}

int guard_ask(struct guard *guard, const struct question *question, answer_fn *take, void *context,
	      struct writer *warnings)
{
	struct writer bytes = WRITER_TO_MEMORY;
	struct packet packet = {};
	int err = guard->child ? 0 : start(guard);

	if (err)
		return error_set(ENOMSG, "%s", error_reason());
	err = send_question(guard, question);
	while (!err && packet.kind != PACKET_END &&
	       !(err = receive_packet(guard, &packet, &bytes))) {
		if (packet.kind == PACKET_ANSWER)
			err = take((struct span){ bytes.data, packet.length }, context);
		else if (packet.kind == PACKET_WARNING)
			put_format(warnings, "%s\n", bytes.data);
		else if (packet.kind == PACKET_DEBUG)
			debug("%s", bytes.data);
		else
			error_format(*bytes.data ? "error: " : "", "%s", bytes.data);
	}
	writer_free(&bytes);
	if (err)
		end_child(guard, true);
	return err ?: packet.error;
}
