// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/unit/unit.h"

#define MEGABYTE 1000000

static struct writer text = WRITER_TO_MEMORY;

static void numbers_keep_all_64_bits(void **state)
{
	put_decimal(&text, 0);
	put_char(&text, ' ');
	put_decimal(&text, UINT64_MAX);
	put_char(&text, ' ');
	put_hex(&text, UINT64_MAX);
	assert_written(&text, "0 18446744073709551615 ffffffffffffffff");
}

static void assert_tenths(double number)
{
	char wanted[32];

	snprintf(wanted, sizeof(wanted), "%.1f", number);
	put_tenths(&text, number);
	assert_written(&text, wanted);
}

static void tenths_are_rounded_as_by_printf(void **state)
{
	static const double odd[] = { -0.0, -1.26, NAN, INFINITY, 999999999.96, 1e9, 1e20 };

	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		assert_tenths(odd[i]);
	for (int i = 0; i < 30000; i++) {
		assert_tenths(i / 2000.0);
		assert_tenths(987654321 + i / 2000.0);
	}
}

static void the_first_failure_sticks(void **state)
{
	struct writer full = WRITER_TO_FD(open("/dev/full", O_WRONLY));

	put_repeated(&full, 'x', MEGABYTE);
	assert_refused(writer_status(&full), ENOSPC, "cannot write the output");
	close(full.fd);
	assert_refused(writer_flush(&full), ENOSPC, "No space left");
	writer_free(&full);
}

static void a_non_blocking_pipe_gets_everything(void **state)
{
	size_t total = 0;
	int ends[2], status;
	char bytes[512];
	ssize_t got;

	assert_int_equal(pipe(ends), 0);
	if (!fork()) {
		struct writer out = WRITER_TO_FD(ends[1]);

		fcntl(out.fd, F_SETFL, O_NONBLOCK);
		put_repeated(&out, 'x', MEGABYTE);
		_exit(!!writer_flush(&out));
	}
	close(ends[1]);
	while ((got = read(ends[0], bytes, sizeof(bytes))) > 0)
		total += got;
	close(ends[0]);
	wait(&status);
	assert_int_equal(status, 0);
	assert_int_equal(total, MEGABYTE);
}

static void a_word_has_no_space_or_control(void **state)
{
	put_word_escaped(&text, "a b\\\n\033\x7f\u00a0\u2028é");
	assert_written(&text, "a\\x20b\\x5c\\x0a\\x1b\\x7f\\xc2\\xa0\\xe2\\x80\\xa8é");
	put_line_escaped(&text, "a b\\\n\xc2\x9b");
	assert_written(&text, "a b\\\\x0a\\xc2\\x9b");
}

static void only_well_formed_utf8_is_valid(void **state)
{
	/* Stray, cut short, overlong, a surrogate, and past the last character. */
	static const char *const bad[] = {
		"\x80",		"\xff",		"\xe2\x82",	   "\xc0\xaf",
		"\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		const char *next = bad[i];

		assert_int_equal(utf8_next(&next), UTF8_INVALID);
		assert_ptr_equal(next, bad[i] + 1);
	}
	put_valid_utf8(&text, "\xe2\x82x\U0010ffff");
	assert_written(&text, "\ufffd\ufffdx\U0010ffff");
}

static void width_counts_columns(void **state)
{
	assert_int_equal(text_width("a\u65e5e\u0301"), 4);
}

static void a_message_may_quote_the_last_one(void **state)
{
	error_format("", "inner");
	assert_int_equal(error_errno(ENOENT, "outer %s", error_message()), -ENOENT);
	assert_string_equal(error_message(), "error: outer inner: No such file or directory");
}

static void a_long_message_shows_that_it_was_cut(void **state)
{
	error_format("", "%5000s", "x");
	assert_string_equal(strchr(error_message(), '.'), "...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_keep_all_64_bits),
		cmocka_unit_test(tenths_are_rounded_as_by_printf),
		cmocka_unit_test(the_first_failure_sticks),
		cmocka_unit_test(a_non_blocking_pipe_gets_everything),
		cmocka_unit_test(a_word_has_no_space_or_control),
		cmocka_unit_test(only_well_formed_utf8_is_valid),
		cmocka_unit_test(width_counts_columns),
		cmocka_unit_test(a_message_may_quote_the_last_one),
		cmocka_unit_test(a_long_message_shows_that_it_was_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
