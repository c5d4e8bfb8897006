// SPDX-License-Identifier: GPL-2.0-only
#include "base/script.h"
#include "tests/unit/unit.h"

/* Each command as "LINE<word><word> ", and each error as "LINE!ERRNO ". */
static void assert_reads(const char *file, size_t length, const char *expected)
{
	struct writer seen = WRITER_TO_MEMORY;
	static struct script script;
	int result;

	script.file = fmemopen((void *)file, length, "r");
	script.line_number = 0;
	while ((result = script_next(&script))) {
		put_decimal(&seen, script.line_number);
		for (char **word = script.words; result > 0 && *word; word++)
			put_format(&seen, "%s<%s>", word == script.after_dashes ? "--" : "", *word);
		put_format(&seen, "%s%s ", result < 0 ? "!" : "",
			   result < 0 ? strerrorname_np(-result) : "");
		if (result < 0 && result != -EINVAL)
			break;
	}
	fclose(script.file);
	assert_written(&seen, expected);
}

#define assert_script(file, expected) assert_reads(file, sizeof(file) - 1, expected)

static void any_line_ending_counts_once(void **state)
{
	assert_script("a\nb\r\nc\r\r\nd", "1<a> 2<b> 3<c> 5<d> ");
}

static void a_byte_order_mark_is_dropped_on_any_line(void **state)
{
	assert_script("\ufeffa\n\ufeff# comment\n\ufeffb", "1<a> 3<b> ");
}

static void comments_and_blanks_are_skipped(void **state)
{
	assert_script("# one\n \t\n\ta \t b#c d\n", "3<a><b> ");
}

static void a_backslash_joins_lines_but_not_from_a_comment(void **state)
{
	assert_script("a \\\r\n b\\ \nc\nd # e \\\nf\n", "3<a><bc> 4<d> 5<f> ");
}

static void a_backslash_joins_one_line_only(void **state)
{
	assert_script("a\\\\\n\nb\n", "2<a\\> 3<b> ");
}

static void a_file_cut_after_a_backslash_is_refused_at_that_line(void **state)
{
	assert_script("a\nb \\\n", "1<a> 2!EINVAL ");
}

static void quotes_hold_a_word_together(void **state)
{
	assert_script("'a \"b' \"\" it's\n\"open\nc", "1<a \"b><><it's> 2!EINVAL 3<c> ");
}

static void only_the_first_bare_dashes_are_special(void **state)
{
	assert_script("a '--' -- b --\nc d e", "1<a><-->--<b><--> 2<c><d><e> ");
}

static void utf16_is_refused(void **state)
{
	assert_script("\xff\xfe"
		      "a\0\n\0",
		      "1!EILSEQ ");
}

static void the_longest_line_is_64_kib(void **state)
{
	static char file[SCRIPT_MAX_LINE + 1];

	memset(file, ' ', sizeof(file));
	file[SCRIPT_MAX_LINE - 1] = 'a';
	assert_reads(file, SCRIPT_MAX_LINE, "1<a> ");
	assert_reads(file, SCRIPT_MAX_LINE + 1, "1!E2BIG ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_line_ending_counts_once),
		cmocka_unit_test(a_byte_order_mark_is_dropped_on_any_line),
		cmocka_unit_test(comments_and_blanks_are_skipped),
		cmocka_unit_test(a_backslash_joins_lines_but_not_from_a_comment),
		cmocka_unit_test(a_backslash_joins_one_line_only),
		cmocka_unit_test(a_file_cut_after_a_backslash_is_refused_at_that_line),
		cmocka_unit_test(quotes_hold_a_word_together),
		cmocka_unit_test(only_the_first_bare_dashes_are_special),
		cmocka_unit_test(utf16_is_refused),
		cmocka_unit_test(the_longest_line_is_64_kib),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
