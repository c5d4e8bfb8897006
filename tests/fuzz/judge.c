// SPDX-License-Identifier: GPL-2.0-only
/* What must hold after any run, by other means than the command's own. */
#include <json-c/json_tokener.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "tests/fuzz/fuzz.h"

/* `doctor` has found an error. */
#define STATUS_DIAGNOSIS 2

static bool begins_with(struct span text, const char *start)
{
	return text.length >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static size_t judge_character(const char *text, size_t length)
{
	static locale_t utf8;
	wchar_t character;
	locale_t previous;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	length = mbrtowc(&character, text, length, &(mbstate_t){});
	if ((ssize_t)length < 0 || character > 0x10ffff)
		finding("the output is not UTF-8");
	if (iswcntrl(character))
		finding("the output has the control character U+%04X", (unsigned int)character);
	uselocale(previous);
	return length;
}

static void judge_text(struct span text)
{
	for (size_t i = 0; i < text.length;) {
		const char c = text.data[i];

		/* `monitor` has a tab after the kind of event. */
		if ((c >= ' ' && c <= '~') || c == '\n' ||
		    (c == '\t' && i && text.data[i - 1] == ']'))
			i++;
		else
			i += judge_character(text.data + i, text.length - i);
	}
	if (text.length && text.data[text.length - 1] != '\n')
		finding("the last line has no end");
}

/* A batch and a stream give one document after another. */
static void judge_json(const char *text)
{
	struct json_tokener *tokener = json_tokener_new();
	const char *end = strchr(text, '\0');

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	while (*(text += strspn(text, "\n"))) {
		struct json_object *document = json_tokener_parse_ex(tokener, text, end - text);

		if (!document || !strchr("[{", *text))
			finding("the output is not JSON: %s",
				json_tokener_error_desc(json_tokener_get_error(tokener)));
		json_object_put(document);
		text += json_tokener_get_parse_end(tokener);
	}
	json_tokener_free(tokener);
}

/* Help, the version and completions are text under -j too. */
static bool must_be_json(const char *out)
{
	return run.wants_json && !run.is_completing && !strstr(out, "Usage: rdma") &&
	       !strstr(out, " utility, iproute2-");
}

/*
 * In a batch, a line of `doctor` fails with its causes in the output: @may_lack_causes.
 * So does `diff`. Each of several snapshots may have a cause of its own.
 */
static void judge_errors(struct span errors, int status, bool may_lack_causes)
{
	const bool has_failed = status == 1, are_many = run.snapshots_tried > 1;
	const bool is_diff = are_many && !run.is_replaying;
	size_t causes = 0, failed_lines = 0, wanted;

	while (errors.length) {
		const struct span line = take_line(&errors);

		if (!line.length)
			finding("a failure has no message");
		if (begins_with(line, "Command failed "))
			failed_lines++;
		else if (!begins_with(line, "warning: ") && !begins_with(line, "debug: ") &&
			 !begins_with(line, "Monitoring ") && !begins_with(line, "Sampling "))
			causes++;
	}
	wanted = has_failed && run.is_batch && failed_lines ? failed_lines : has_failed;
	if (causes > wanted + (status && are_many ? run.snapshots_tried : 0) ||
	    (causes < wanted && !(failed_lines && may_lack_causes) &&
	     !(is_diff && (run.out.length || run.output_is_cut))))
		finding("%zu messages for a %s", causes, has_failed ? "failure" : "success");
}

void judge_run(int status)
{
	const struct span out = { writer_string(&run.out), run.out.length };
	const struct span errors = { writer_string(&run.errors), run.errors.length };

	if (status < 0 || status > STATUS_DIAGNOSIS)
		finding("the exit status is %d", status);
	if (has_open_descriptors())
		finding("a descriptor is left open");
	judge_text(errors);
	judge_errors(errors, status, run.output_is_cut || strstr(out.data, "remedy"));
	if (run.output_is_cut)
		return;
	judge_text(out);
	if (must_be_json(out.data))
		judge_json(out.data);
}
