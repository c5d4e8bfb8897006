// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/spool.h"

#define CHUNK_SIZE ((size_t)1024 * 1024)

struct header {
	u32 tag, length;
};

static size_t padding(size_t length)
{
	return -length % sizeof(u32);
}

/* The file is a run of chunks, each after its length. Without room on disk, use memory. */
static void spill(struct spool *spool)
{
	struct writer *recent = &spool->recent;

	if (!spool->file)
		spool->file = tmpfile();
	spool->has_no_disk = !spool->file ||
			     fwrite(&recent->length, sizeof(recent->length), 1, spool->file) != 1 ||
			     fwrite(recent->data, recent->length, 1, spool->file) != 1 ||
			     fflush(spool->file);
	if (!spool->has_no_disk) {
		spool->chunks++;
		recent->length = 0;
	}
}

int spool_add(struct spool *spool, u32 tag, const void *bytes, size_t length)
{
	const struct header header = { tag, length };

	if (spool->recent.length + sizeof(header) + length + sizeof(u32) >= CHUNK_SIZE &&
	    !spool->has_no_disk)
		spill(spool);
	put_bytes(&spool->recent, &header, sizeof(header));
	put_bytes(&spool->recent, bytes, length);
	put_repeated(&spool->recent, '\0', padding(length));
	return spool->recent.error ? error_no_memory() : 0;
}

static int replay_chunk(const char *chunk, size_t length, u32 tag, spool_fn *visit, void *context)
{
	int err = 0;

	for (size_t at = 0; at < length && !err;) {
		const struct header *header = (const struct header *)(chunk + at);

		if (header->tag == tag)
			err = visit((const char *)(header + 1), header->length, context);
		at += sizeof(*header) + header->length + padding(header->length);
	}
	return err;
}

static int replay_file(const struct spool *spool, u32 tag, spool_fn *visit, void *context)
{
	char *chunk = malloc(CHUNK_SIZE);
	const int fd = fileno(spool->file);
	int err = chunk ? 0 : error_no_memory();
	size_t length;
	off_t at = 0;

	for (size_t i = 0; i < spool->chunks && !err; i++, at += sizeof(length) + length) {
		if (pread(fd, &length, sizeof(length), at) != sizeof(length) ||
		    pread(fd, chunk, length, at + sizeof(length)) != (ssize_t)length) {
			err = error_errno(errno, "cannot read back a temporary file");
			break;
		}
		err = replay_chunk(chunk, length, tag, visit, context);
	}
	free(chunk);
	return err;
}

int spool_replay(struct spool *spool, u32 tag, spool_fn *visit, void *context)
{
	const int err = spool->chunks ? replay_file(spool, tag, visit, context) : 0;

	return err ?: replay_chunk(spool->recent.data, spool->recent.length, tag, visit, context);
}

void spool_free(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	writer_free(&spool->recent);
	*spool = SPOOL_EMPTY;
}
