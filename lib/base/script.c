// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/error.h"
#include "base/script.h"

#define BLANKS " \t\r\v\f"
#define UTF8_BOM "\xef\xbb\xbf"

static bool next_is(FILE *file, int wanted)
{
	const int c = getc_unlocked(file);

	if (c != wanted && c != EOF)
		ungetc(c, file);
	return c == wanted;
}

/* Append one line of the file, whichever of LF, CRLF and CR ends it. */
static int read_line(struct script *script)
{
	const size_t start = script->length;
	int c;

	script->line_number++;
	while ((c = getc_unlocked(script->file)) != EOF && c != '\n') {
		if (c == '\r') {
			next_is(script->file, '\n');
			break;
		}
		if (!c)
			return error_set(EILSEQ,
					 "this is not text, or it is UTF-16; save it as UTF-8");
		if (script->length == SCRIPT_MAX_LINE)
			return error_set(E2BIG, "the line is longer than %zu KiB",
					 SCRIPT_MAX_LINE / 1024);
		script->line[script->length++] = c;
		/* On any line, since files get joined with cat. */
		if (script->length - start == strlen(UTF8_BOM) &&
		    !memcmp(script->line + start, UTF8_BOM, strlen(UTF8_BOM)))
			script->length = start;
	}
	if (ferror(script->file))
		return error_errno(errno == EINVAL ? EIO : errno, "cannot read the batch file");
	script->line[script->length] = '\0';
	return c != EOF || script->length > start;
}

/* Drop the comment of the line at @start, and say whether a backslash joins the next. */
static bool is_continued(struct script *script, size_t start)
{
	size_t end = start + strcspn(script->line + start, "#");
	const bool has_comment = end < script->length;

	script->line[script->length = end] = '\0';
	while (end > start && strchr(BLANKS, script->line[end - 1]))
		end--;
	if (has_comment || end == start || script->line[end - 1] != '\\')
		return false;
	script->line[script->length = end - 1] = '\0';
	return true;
}

static int read_command(struct script *script)
{
	size_t start = script->length = 0;
	int result = read_line(script);

	while (result > 0 && is_continued(script, start)) {
		start = script->length;
		result = read_line(script);
		if (!result) {
			script->line_number--;
			return error_set(EINVAL, "the file ends after a backslash");
		}
	}
	return result;
}

static int split_words(struct script *script)
{
	char **word = script->words, *next = script->line;

	script->after_dashes = NULL;
	while (*(next += strspn(next, BLANKS))) {
		const bool is_quoted = *next == '"' || *next == '\'';
		char *start = next + is_quoted;

		next = is_quoted ? strchr(start, *next) : start + strcspn(start, BLANKS);
		if (!next)
			return error_set(EINVAL, "a quote is not closed");
		if (*next)
			*next++ = '\0';
		if (!is_quoted && !script->after_dashes && !strcmp(start, "--"))
			script->after_dashes = word;
		else
			*word++ = start;
	}
	*word = NULL;
	return 0;
}

int script_next(struct script *script)
{
	for (;;) {
		int result = read_command(script);

		if (result <= 0)
			return result;
		result = split_words(script);
		if (result || script->words[0])
			return result ?: 1;
	}
}
