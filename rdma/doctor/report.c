// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "rdma/doctor/report.h"

/* So many of one kind are still printed one by one. */
#define MAX_UNFOLDED 3
#define MAX_LIST_LENGTH 160

struct row {
	struct finding finding;
	u64 severity; /* VALUE_UNKNOWN for a check that found nothing */
	const char *result, *verdict, *alike;
	u64 is_command;
};

/* The subjects of the findings of one kind, other than the first. */
struct kind_list {
	const struct finding *first;
	const char **subjects;
	size_t count;
};

#define AT(member) MEMBER(struct row, member)

static bool get_figures(const struct field *field, const void *data, struct value *value)
{
	const struct finding *finding = data;

	*value = (struct value){ .items = finding->figures, .count = finding->figure_count };
	return value->count;
}

static const struct field fields[] = {
	{ "severity", KIND_ENUM, AT(severity), .names = &severity_names, .before = "",
	  .after = ": ", .help = "error, warning or note" },
	{ "verdict", KIND_PROSE, AT(verdict), .flags = FIELD_TEXT_ONLY, .before = "", .after = ": ",
	  .help = "in text, the result of a check that found nothing" },
	{ "subject", KIND_PROSE, AT(finding.subject.text), .before = "", .after = ": ",
	  .help = "the device, port, process or cgroup" },
	{ "message", KIND_PROSE, AT(finding.message), .before = "",
	  .help = "the evidence, or why it was not checked" },
	{ "check", KIND_TEXT, AT(finding.check), .before = "[", .after = "]",
	  .help = "the name of the check" },
	{ "remedy", KIND_PROSE, AT(finding.remedy), .before = "\nremedy: ", .after = "",
	  .help = "what mends it" },
	{ "caveat", KIND_PROSE, AT(finding.caveat), .before = "\ncaveat: ", .after = "",
	  .help = "what to know before running that" },
	{ "alike", KIND_PROSE, AT(alike), .flags = FIELD_TEXT_ONLY,
	  .before = "\nalike: ", .after = "", .help = "in text, the other findings of its kind" },
	{ "is_command", KIND_BOOL, AT(is_command), .flags = FIELD_JSON_ONLY,
	  .help = "whether the remedy is a command for bash, or else for a person" },
	{ "result", KIND_TEXT, AT(result), .flags = FIELD_JSON_ONLY,
	  .help = "with all: passed, found or not checked" },
	{ "ifname", KIND_TEXT, AT(finding.subject.device), .flags = FIELD_JSON_ONLY,
	  .help = "device name" },
	{ "port", KIND_UINT, AT(finding.subject.port), .flags = FIELD_JSON_ONLY,
	  .help = "port number" },
	{ "pid", KIND_UINT, AT(finding.subject.pid), .flags = FIELD_JSON_ONLY,
	  .help = "the process" },
	{ "job", KIND_TEXT, AT(finding.subject.job), .flags = FIELD_JSON_ONLY, .help = "its job" },
	{ "figures", KIND_PAIRS, .flags = FIELD_JSON_ONLY, .get = get_figures,
	  .help = "those of the message, each under a key of its own" },
};

const struct schema finding_schema = SCHEMA("finding", fields, member_get);

static const char *const results[] = { "passed", "found", "not checked" };

static int list_kinds(const struct diagnosis *diagnosis, struct map *kinds)
{
	array_for_each(finding, diagnosis->findings, diagnosis->count) {
		struct kind_list *kind = map_get_or_add(kinds, finding->kind, sizeof(*kind));
		const char **slot;

		if (!kind)
			return -ENOMEM;
		kind->first = kind->first ?: finding;
		if (finding == kind->first)
			continue;
		slot = array_add(kind->subjects, kind->count);
		if (!slot)
			return -ENOMEM;
		/* Ranges are made of a name's last number, which in DEV/PORT is the port. */
		*slot = starts_with(finding->subject.text, finding->subject.device) &&
					*finding->subject.device ?
				finding->subject.device :
				finding->subject.text;
	}
	return 0;
}

static void free_kind(void *kind)
{
	free(((struct kind_list *)kind)->subjects);
	free(kind);
}

static const char *describe_rest(struct kind_list *kind, struct writer *text)
{
	size_t start;

	put_format(text, "%zu more, which -d shows: ", kind->count);
	start = text->length;
	put_hostlist(text, kind->subjects, kind->count);
	if (!text->error && text->length > start + MAX_LIST_LENGTH) {
		text->length = start + MAX_LIST_LENGTH;
		put_string(text, "...");
	}
	return writer_string(text);
}

static int put_finding(const struct finding *finding, struct kind_list *kind, const char *result,
		       struct sink *sink)
{
	struct row row = { *finding, finding->severity, result, .is_command = finding->is_command };
	const bool is_folded = kind && kind->count >= MAX_UNFOLDED;
	struct writer alike = WRITER_TO_MEMORY;
	int err;

	if (is_folded && finding != kind->first)
		return 0;
	row.alike = is_folded ? describe_rest(kind, &alike) : NULL;
	err = writer_status(&alike) ?: sink_put(sink, &finding_schema, &row);
	writer_free(&alike);
	return err;
}

static int put_verdict(const struct verdict *verdict, struct sink *sink)
{
	const struct row row = {
		{ verdict->check, .subject = { .port = VALUE_UNKNOWN, .pid = VALUE_UNKNOWN },
		  .message = (char *)verdict->reason },
		VALUE_UNKNOWN,
		results[verdict->result],
		results[verdict->result],
		.is_command = VALUE_UNKNOWN,
	};

	return verdict->result == RESULT_FOUND ? 0 : sink_put(sink, &finding_schema, &row);
}

int report_put(const struct diagnosis *diagnosis, struct report_options options, struct sink *sink)
{
	const char *result = options.lists_all ? results[RESULT_FOUND] : NULL;
	struct map kinds = {};
	int err = options.folds ? list_kinds(diagnosis, &kinds) : 0;

	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
		array_for_each(finding, diagnosis->findings, diagnosis->count)
			if (!err && (int)finding->severity == severity)
				err = put_finding(finding, map_get(&kinds, finding->kind), result,
						  sink);
	for (size_t i = 0; options.lists_all && i < diagnosis->verdict_count && !err; i++)
		err = put_verdict(&diagnosis->verdicts[i], sink);
	map_clear(&kinds, free_kind);
	return err;
}
