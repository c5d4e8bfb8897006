// SPDX-License-Identifier: GPL-2.0-only
/* What follows from a row of a field table: metrics, sums, and top's columns and rates. */
#include "base/clock.h"
#include "obj/frmr.h"
#include "port/link.h"
#include "usage/usage.h"
#include "out/prometheus.h"
#include "rdma/top/entry.h"
#include "tests/unit/unit.h"

/* An owner with two figures that no other code knows of. */
struct owner_plus {
	struct usage usage;
	u64 windows, faults;
};

static const struct field new_rows[] = {
	{ "mw", KIND_UINT, MEMBER(struct owner_plus, windows), .adds_up = true,
	  METRIC("test_windows", "Windows.") },
	{ "faults", KIND_UINT, MEMBER(struct owner_plus, faults),
	  METRIC("test_faults_total", "Faults.") },
};

static struct field fields[MAX_COLUMNS];
static struct schema schema = { "usage", fields, .get = member_get };
static struct writer text;

static int extend_schema(void **state)
{
	memcpy(fields, usage_schema.fields, usage_schema.count * sizeof(*fields));
	memcpy(fields + usage_schema.count, new_rows, sizeof(new_rows));
	schema.count = usage_schema.count + ARRAY_SIZE(new_rows);
	text = WRITER_TO_MEMORY;
	return 0;
}

static struct owner_plus owner(u64 windows, u64 faults)
{
	static char name[] = "app";

	return (struct owner_plus){ { .name = name }, windows, faults };
}

static bool has(const char *part)
{
	return strstr(writer_string(&text), part);
}

static void a_new_row_is_a_metric(void **state)
{
	const struct owner_plus data = owner(3, 7);
	struct exposition metrics = {};

	exposition_add_record(&metrics, &(const struct record){ &schema, &data },
			      LABEL(NULL, "cgroup", "/a"));
	assert_int_equal(exposition_finish(&metrics, &text), 0);
	assert_true(has("# TYPE test_windows gauge\ntest_windows{cgroup=\"/a\"} 3\n"));
	assert_true(has("# TYPE test_faults_total counter\ntest_faults_total{cgroup=\"/a\"} 7\n"));
	assert_true(has("rdma_cgroup_objects{cgroup=\"/a\",kind=\"cm_id\"} 0\n"));
	assert_true(has("rdma_cgroup_headroom{cgroup=\"/a\",resource=\"hca_object\"} 0\n"));
	writer_free(&text);
}

static void each_row_sums_by_its_rule(void **state)
{
	struct owner_plus a = owner(3, 7), b = owner(4, 1);
	const struct record records[] = { { &schema, &a }, { &schema, &b } };
	struct exposition metrics = {};

	a.usage.mr_bytes = a.usage.memlock.pinned = VALUE_UNKNOWN;
	b.usage.mr_bytes = b.usage.memlock.pinned = 5;
	exposition_add_sum(&metrics, records, ARRAY_SIZE(records), NULL);
	assert_int_equal(exposition_finish(&metrics, &text), 0);
	assert_true(has("\ntest_windows 7\n"));
	assert_false(has("registered") || has("pinned") || has("headroom") || has("_total"));
	writer_free(&text);
}

static void sample(struct entries *entries, const struct schema *of, const void *data, u64 second)
{
	assert_non_null(entries_add(entries, 1, &(const struct record){ of, data }));
	assert_int_equal(entries_advance(entries, second * NS_PER_SECOND), 0);
}

static void assert_cell(const struct entries *entries, size_t from_end, const char *heading,
			const char *wanted)
{
	const struct column *column = &entries->columns.list[entries->columns.count - from_end];

	assert_string_equal(column->heading, heading);
	assert_string_equal(entry_text(entries->list, column, false, &text), wanted);
	writer_free(&text);
}

static void a_new_row_is_a_column_of_top(void **state)
{
	const struct owner_plus first = owner(3, 100), second = owner(4, 600);
	struct entries entries = {};

	assert_int_equal(columns_init(&entries.columns, PANE_PROCESSES, &schema), 0);
	sample(&entries, &schema, &first, 1);
	assert_cell(&entries, 5, "ERR/S", "-");
	assert_cell(&entries, 3, "MW", "3");
	assert_cell(&entries, 2, "FAULTS/S", "-");
	sample(&entries, &schema, &second, 3);
	assert_cell(&entries, 2, "FAULTS/S", "250");
	sample(&entries, &schema, &first, 4);
	assert_cell(&entries, 2, "FAULTS/S", "-");
	entries_clear(&entries);
	row_type_free(&entries.columns.type);
}

static void top_keeps_the_error_that_rose_last(void **state)
{
	static struct scratch scratch;
	struct session session = { .scratch = &scratch };
	struct counter counters[] = { { "send_err" }, { "out_of_buffer" }, { "rcvd_seq_err" } };
	const struct link link = {
		.object = { &session, &(const struct device){ .name = "a0" } },
		.port = { .counters = counters, .counter_count = ARRAY_SIZE(counters) },
		.has_figures = true,
	};
	struct entries entries = {};

	assert_int_equal(columns_init(&entries.columns, PANE_PORTS, &link_schema), 0);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counters[i].kind = counter_kind_find(i == 1 ? sim_counters : rxe_counters,
						     counters[i].name);
	counters[0].value = 50;
	sample(&entries, &link_schema, &link, 1);
	counters[0].value += 1;
	counters[1].value += 2;
	counters[2].value += 9; /* routine */
	sample(&entries, &link_schema, &link, 2);
	sample(&entries, &link_schema, &link, 3);
	assert_string_equal(entries.list->last_error, "out_of_buffer");
	entries_clear(&entries);
	row_type_free(&entries.columns.type);
}

static void every_abbreviated_name_is_a_filter(void **state)
{
	static const struct resource *const resources[] = {
		&resource_qp,	       &resource_cm_id,	     &resource_cq,  &resource_mr,
		&resource_pd,	       &resource_ctx,	     &resource_srq, &resource_qp_counter,
		&resource_mr_counters, &resource_frmr_pools,
	};

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		for (const char *const *name = resources[i]->abbreviated; *name; name++) {
			const struct field *field = schema_find(&resources[i]->schema, *name);

			if (!field || !field_can_filter(field))
				fail_msg("%s has no filter '%s'", resources[i]->schema.name, *name);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_row_is_a_metric),
		cmocka_unit_test(each_row_sums_by_its_rule),
		cmocka_unit_test(a_new_row_is_a_column_of_top),
		cmocka_unit_test(top_keeps_the_error_that_rose_last),
		cmocka_unit_test(every_abbreviated_name_is_a_filter),
	};

	return cmocka_run_group_tests(tests, extend_schema, NULL);
}
