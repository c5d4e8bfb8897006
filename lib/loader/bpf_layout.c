// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "loader/bpf_layout.h"
#include "live/live.h"
#include "sys/file.h"

#define FORMAT_SIZE 4096

struct row {
	size_t place; /* in struct layout */
	enum layout_part part;
	bool is_record;
	const char *source, *type, *path;
};

#define ROW(name, part, is_record, source, type, path) \
	{ offsetof(struct layout, name), LAYOUT_##part, is_record, #source, #type, #path },
#define STRUCT_ROW(name, part, ...) ROW(name, part, false, __VA_ARGS__)
#define RECORD_ROW(name, part, ...) ROW(name, part, true, __VA_ARGS__)

static const struct row rows[] = { LAYOUT_MEMBERS(STRUCT_ROW, RECORD_ROW) };

/*
 * Without BTF: how these structs have begun ever since they came into Linux. A
 * program believes none of it unchecked. A device must prove to be one, an event
 * must agree with its object, and a handle must be the one that a process reads.
 */
static const struct layout assumed = {
	.cq_device = { 0, sizeof(void *) },
	.cq_uobject = { sizeof(void *), sizeof(void *) },
	.ucq_handle = { 0, sizeof(u64) },
	.qp_device = { 0, sizeof(void *) },
	.srq_device = { 0, sizeof(void *) },
	.id_device = { 0, sizeof(void *) },
	.async_device = { 0, sizeof(void *) },
	.async_object = { sizeof(void *), sizeof(void *) },
	.async_port = { sizeof(void *), sizeof(u8) },
	.async_type = { 2 * sizeof(void *), sizeof(u32) },
};

static struct layout_member *member_of(const struct layout *layout, const struct row *row)
{
	return (struct layout_member *)((char *)layout + row->place);
}

static bool find_in_struct(const struct kernel_btf *kernel, const struct row *row,
			   struct layout_member *member, char gap[GAP_SIZE])
{
	const struct btf *btf = kernel_btf_of(kernel, row->source);

	if (!btf)
		snprintf(gap, GAP_SIZE, "%s has no BTF", row->source);
	else if (!btf_find_member(btf, row->type, row->path, member))
		snprintf(gap, GAP_SIZE, "the BTF of %s has no %s.%s", row->source, row->type,
			 row->path);
	return !*gap;
}

/* Its lines read "\tfield:TYPE NAME[LENGTH];\toffset:N;\tsize:N;\tsigned:N;". */
static bool parse_format(char *format, const char *name, struct layout_member *member)
{
	for (const char *line; (line = strsep(&format, "\n"));) {
		const char *end = line + strcspn(line, "[;");
		const char *word = end;

		while (word > line && word[-1] != ' ')
			word--;
		if ((size_t)(end - word) == strlen(name) && !strncmp(word, name, end - word))
			return sscanf(strchrnul(end, ';'), "; offset:%u; size:%u", &member->offset,
				      &member->size) == 2;
	}
	return false;
}

static bool find_in_record(const struct row *row, struct layout_member *member, char gap[GAP_SIZE])
{
	static const char path[] = "/sys/kernel/%s/events/%s/%s/format";
	char format[FORMAT_SIZE];
	ssize_t length = file_read_optional(&live_host, format, sizeof(format), path, "tracing",
					    row->source, row->type);

	if (length == -ENOENT)
		length = file_read_optional(&live_host, format, sizeof(format), path,
					    "debug/tracing", row->source, row->type);
	if (length < 0)
		snprintf(gap, GAP_SIZE, "/sys/kernel/tracing/events/%s/%s cannot be read (%s)",
			 row->source, row->type, strerror(-length));
	else if (!parse_format(format, row->path, member))
		snprintf(gap, GAP_SIZE, "the tracepoint %s has no field %s", row->type, row->path);
	return !*gap;
}

static void find_row(struct layout_findings *findings, const struct kernel_btf *kernel,
		     const struct row *row)
{
	struct layout_member *member = member_of(&findings->layout, row);
	char *gap = findings->gaps[ffs(row->part) - 1];

	if (row->is_record ? find_in_record(row, member, gap) :
			     find_in_struct(kernel, row, member, gap)) {
		debug("layout: %s.%s is %u bytes at %u", row->type, row->path, member->size,
		      member->offset);
	} else {
		debug("layout: %s.%s and what goes with it are not known: %s", row->type, row->path,
		      gap);
		findings->layout.known &= ~row->part;
		findings->layout.missing |= row->part;
	}
}

void layout_find(struct layout_findings *findings, const struct kernel_btf *kernel, u32 parts)
{
	struct layout *layout = &findings->layout;

	*findings = (struct layout_findings){ .layout.known = parts };
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (layout->known & row->part)
			find_row(findings, kernel, row);
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (!(layout->known & row->part))
			*member_of(layout, row) = *member_of(&assumed, row);
}

const char *layout_gap(const struct layout_findings *findings, u32 parts)
{
	const u32 unknown = parts & findings->layout.missing;

	return unknown ? findings->gaps[ffs(unknown) - 1] : NULL;
}
