// SPDX-License-Identifier: GPL-2.0-only
/* Metrics in a file, for node_exporter's textfile collector. */
#include "base/replace.h"
#include "rdma/export/scrape.h"

/* The collector runs as another user. */
#define FILE_MODE 0644

static int fill(int fd, const void *content)
{
	const struct writer *text = content;
	struct writer file = WRITER_TO_FD(fd);
	int err;

	put_bytes(&file, text->data, text->length);
	err = writer_flush(&file);
	writer_free(&file);
	return err;
}

int scrape_to_file(struct scrape *scrape, const char *path)
{
	struct writer text = WRITER_TO_MEMORY;
	int err = replace_check(path) ?: scrape_run(scrape, &text);

	err = err ?: replace_file(path, FILE_MODE, fill, &text);
	writer_free(&text);
	return err;
}
