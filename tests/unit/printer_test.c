// SPDX-License-Identifier: GPL-2.0-only
#include <json-c/json.h>

#include "out/json.h"
#include "out/text.h"
#include "tests/unit/unit.h"

struct row {
	const char *name;
	u64 size, extra, never;
};

static struct writer out = WRITER_TO_MEMORY;

static const struct field fields[] = {
	{ "name", KIND_TEXT, MEMBER(struct row, name) },
	{ "size", KIND_UINT, MEMBER(struct row, size) },
	{ "extra", KIND_HEX, 0, FIELD_DETAIL, MEMBER(struct row, extra), .before = "\nextra " },
	{ "never", KIND_UINT, 0, FIELD_ON_REQUEST, MEMBER(struct row, never) },
};
static const struct schema schema = SCHEMA("row", fields, member_get);
static const struct row rows[] = { { "\u65e5\u672c", 123456, 255 }, { "b", VALUE_UNKNOWN, 1 } };

static void print(struct print_options options, size_t count, int status)
{
	struct printer printer;

	printer_init(&printer, &out, &options);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(sink_put(&printer.sink, &schema, &rows[i]), 0);
	assert_int_equal(printer_finish(&printer, status), status);
}

static void text_leaves_out_what_is_missing_or_not_asked_for(void **state)
{
	print((struct print_options){ FORMAT_TEXT }, 2, 0);
	assert_written(&out, "name \u65e5\u672c size 123456 \nname b \n");
	print((struct print_options){ FORMAT_TEXT, .details = 1 }, 1, 0);
	assert_written(&out, "name \u65e5\u672c size 123456 \n    extra 0xff \n");
	print((struct print_options){ FORMAT_TEXT, .details = 1, .oneline = true }, 1, 0);
	assert_written(&out, "name \u65e5\u672c size 123456 \\    extra 0xff \n");
}

static void json_is_framed_as_iproute2_frames_it(void **state)
{
	print((struct print_options){ FORMAT_JSON }, 2, 0);
	assert_written(&out,
		       "[{\"name\":\"\u65e5\u672c\",\"size\":123456}\n,{\"name\":\"b\"}\n]\n");
	print((struct print_options){ FORMAT_JSON, .pretty = true }, 2, 0);
	assert_written(&out, "[ {\n        \"name\": \"\u65e5\u672c\",\n        \"size\": 123456\n"
			     "    },{\n        \"name\": \"b\"\n    } ]\n");
}

static void json_lines_are_never_indented(void **state)
{
	print((struct print_options){ FORMAT_JSON_LINES, .pretty = true }, 2, 0);
	assert_written(&out, "{\"name\":\"\u65e5\u672c\",\"size\":123456}\n{\"name\":\"b\"}\n");
}

static void a_failure_does_not_look_like_an_empty_result(void **state)
{
	print((struct print_options){ FORMAT_JSON }, 0, 0);
	assert_written(&out, "[]\n");
	print((struct print_options){ FORMAT_JSON }, 0, -EIO);
	assert_written(&out, "");
	print((struct print_options){ FORMAT_JSON }, 1, -EIO);
	assert_written(&out, "[{\"name\":\"\u65e5\u672c\",\"size\":123456}\n]\n");
}

static void a_table_aligns_by_columns_on_the_screen(void **state)
{
	print((struct print_options){ FORMAT_TABLE }, 2, 0);
	assert_written(&out, "NAME    SIZE\n\u65e5\u672c  123456\nb          -\n");
}

static bool get_itself(const struct field *field, const void *data, struct value *value)
{
	*value = *(const struct value *)data;
	return true;
}

static void assert_prints(enum kind kind, struct value value, const char *text, const char *json)
{
	static const char *const names[] = { "A", [2] = "C" };
	const struct field field[] = { { "v", kind, .names = NAMES(names, "?") } };
	const struct schema one = SCHEMA("one", field, get_itself);
	char expected[128];

	text_put_value(&out, field, &value);
	assert_written(&out, text);
	json_put_record(&out, &(struct record){ &one, &value },
			&(struct print_options){ FORMAT_JSON });
	snprintf(expected, sizeof(expected), "{\"v\":%s}", json);
	assert_written(&out, expected);
}

static void each_kind_of_number_has_its_two_forms(void **state)
{
	assert_prints(KIND_INT, (struct value){ .num = -5 }, "-5", "-5");
	assert_prints(KIND_HEX, (struct value){ .num = 687 }, "0x2af", "\"2af\"");
	assert_prints(KIND_HEX_NUMBER, (struct value){ .num = 687 }, "0x2af", "687");
	assert_prints(KIND_BOOL, (struct value){ .num = 1 }, "on", "true");
	assert_prints(KIND_GUID, (struct value){ .num = 0xa7eafffe6b0025 }, "00a7:eaff:fe6b:0025",
		      "\"00a7:eaff:fe6b:0025\"");
	assert_prints(KIND_ENUM, (struct value){ .num = 1 }, "?", "\"?\"");
	assert_prints(KIND_FLAGS, (struct value){ .num = 5 | BIT(63) }, "A,C,?",
		      "[\"A\",\"C\",\"?\"]");
	assert_prints(KIND_BYTES, (struct value){ .num = 1048575 }, "1.0MiB", "1048575");
	assert_prints(KIND_NANOSECONDS, (struct value){ .num = 12340 }, "12.3us", "12340");
}

static void lists_are_arrays_in_json(void **state)
{
	const struct value ranges = { .ranges = (struct range[]){ { 1, 3 }, { 7, 7 } },
				      .count = 2 };

	assert_prints(KIND_RANGES, ranges, "1-3,7", "[\"1-3\",\"7\"]");
	assert_prints(KIND_NUMBERS, ranges, "1,2,3,7", "[1,2,3,7]");
	assert_prints(KIND_BLOB, (struct value){ .bytes = (u8[]){ 1, 255 }, .count = 2 }, "01ff",
		      "[1,255]");
}

static void a_name_cannot_pass_for_something_else(void **state)
{
	assert_prints(KIND_OWNER, (struct value){ .text = "nvme", .num = 1 }, "[nvme]", "\"nvme\"");
	assert_prints(KIND_OWNER, (struct value){ .text = "[nvme]" }, "\\x5bnvme]", "\"[nvme]\"");
	assert_prints(KIND_OWNER, (struct value){ .text = "x pid 1" }, "x\\x20pid\\x201",
		      "\"x pid 1\"");
	assert_prints(KIND_TEXT, (struct value){ .text = "" }, "\"\"", "\"\"");
	assert_prints(KIND_ENDPOINT, (struct value){ .text = "::", .num = 7 }, "[::]:7",
		      "\"[::]:7\"");
}

static void every_byte_survives_json_or_is_replaced(void **state)
{
	for (int byte = 1; byte < 256; byte++) {
		const char name[] = { 'a', byte, 'z', '\0' };
		struct json_object *parsed;

		json_put_string(&out, name);
		assert_null(strpbrk(writer_string(&out), "\n\r\033\x7f\x9b"));
		parsed = json_tokener_parse(writer_string(&out));
		assert_string_equal(json_object_get_string(parsed),
				    byte < 0x80 ? name : "a\ufffdz");
		json_object_put(parsed);
		writer_free(&out);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_leaves_out_what_is_missing_or_not_asked_for),
		cmocka_unit_test(json_is_framed_as_iproute2_frames_it),
		cmocka_unit_test(json_lines_are_never_indented),
		cmocka_unit_test(a_failure_does_not_look_like_an_empty_result),
		cmocka_unit_test(a_table_aligns_by_columns_on_the_screen),
		cmocka_unit_test(each_kind_of_number_has_its_two_forms),
		cmocka_unit_test(lists_are_arrays_in_json),
		cmocka_unit_test(a_name_cannot_pass_for_something_else),
		cmocka_unit_test(every_byte_survives_json_or_is_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
