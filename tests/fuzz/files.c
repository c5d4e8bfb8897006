// SPDX-License-Identifier: GPL-2.0-only
/* The made-up host's files, as host.txt describes them and an input changes them. */
#include <stdlib.h>

#include "base/array.h"
#include "tests/fuzz/fuzz.h"

#define MARK "@ "

struct layer {
	struct file *files;
	size_t count;
};

static struct layer host, overlay;
void (*file_tap)(const struct file *file);

static void read_layer(struct layer *layer, struct span text)
{
	const size_t mark = strlen(MARK);
	struct file *file = NULL;

	while (text.length) {
		const struct span line = take_line(&text);

		if (line.length > mark && !memcmp(line.data, MARK, mark)) {
			file = array_add(layer->files, layer->count);
			*file = (struct file){ { line.data + mark, line.length - mark },
					       { text.data } };
		} else if (file) {
			file->content.length = text.data - file->content.data;
		}
	}
}

static void load_host(void)
{
	static char *text;
	FILE *source = fopen(HOST_PATH, "re");
	const ssize_t length = source ? getdelim(&text, &(size_t){ 0 }, '\0', source) : -1;

	if (length < 0)
		finding("cannot read " HOST_PATH "; run this from the top of the tree");
	fclose(source);
	read_layer(&host, (struct span){ text, length });
}

void files_overlay(struct span text)
{
	free(overlay.files);
	overlay = (struct layer){};
	read_layer(&overlay, text);
}

const struct file *file_at(size_t index)
{
	if (!host.count)
		load_host();
	if (index < overlay.count)
		return &overlay.files[index];
	index -= overlay.count;
	return index < host.count ? &host.files[index] : NULL;
}

const struct file *file_find(const char *path)
{
	const struct file *file;
	const char *root = strstr(path, "/root/");
	size_t length;

	/* Every process has the same root. */
	if (root)
		path = root + strlen("/root");
	length = strlen(path);
	for (size_t i = 0; (file = file_at(i)); i++)
		if (file->path.length == length && !memcmp(file->path.data, path, length))
			break;
	if (!file)
		errno = ENOENT;
	else if (file_tap)
		file_tap(file);
	return file;
}

const char *file_text(const struct file *file, char *text, size_t size)
{
	const size_t length = min_u64(file->content.length, size - 1);

	*(char *)mempcpy(text, file->content.data, length) = '\0';
	return text;
}
