// SPDX-License-Identifier: GPL-2.0-only
/* From a file to the text of a snapshot. zlib passes on a file that is not compressed. */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "snapshot/snapshot.h"

#define READ_SIZE ((size_t)256 * 1024)

static int why_ended(gzFile file)
{
	int code;

	gzerror(file, &code);
	if (code == Z_OK)
		return 0;
	if (code == Z_ERRNO)
		return error_errno(errno, "cannot read it");
	if (code == Z_MEM_ERROR)
		return error_no_memory();
	return error_set(EBADMSG, code == Z_BUF_ERROR ? "it is cut short" :
							"its compressed data are corrupt");
}

/* Limits and the checksum come before any parsing, which takes far longer. */
static int unpack(gzFile file, struct writer *text)
{
	size_t lines = 0, line_start = 0;
	const char *newline;
	char *room;
	int length;

	while ((room = writer_reserve(text, READ_SIZE)) &&
	       (length = gzread(file, room, READ_SIZE)) > 0) {
		writer_commit(text, room + length);
		for (; (newline = memchr(room, '\n', text->data + text->length - room)); lines++) {
			line_start = newline + 1 - text->data;
			room = text->data + line_start;
		}
		/* What has such a line is not read to its end; the parser names the fault. */
		if (text->length - line_start > SNAPSHOT_MAX_LINE)
			return 0;
		if (text->length >> 20 >= SNAPSHOT_MAX_MIB)
			return error_set(EFBIG, "unpacked, it passes the limit of %d MiB",
					 SNAPSHOT_MAX_MIB);
		if (lines > SNAPSHOT_MAX_LINES)
			return error_set(EFBIG, "unpacked, it passes the limit of %d lines",
					 SNAPSHOT_MAX_LINES);
	}
	return room ? why_ended(file) : error_no_memory();
}

int snapshot_read(struct snapshot *snapshot, const char *path)
{
	const int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct writer text = WRITER_TO_MEMORY;
	gzFile file;
	int err;

	*snapshot = (struct snapshot){};
	if (fd < 0)
		return error_errno(errno, "cannot open snapshot '%s'", path);
	file = gzdopen(fd, "rb");
	if (!file) {
		close(fd);
		return error_no_memory();
	}
	err = unpack(file, &text) ?:
				    snapshot_parse(snapshot, (struct span){ text.data, text.length });
	gzclose(file);
	writer_free(&text);
	return err ? error_set(-err, "bad snapshot '%s': %s", path, error_reason()) : 0;
}
