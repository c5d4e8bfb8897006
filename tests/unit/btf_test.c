// SPDX-License-Identifier: GPL-2.0-only
/* No test kernel has a module whose BTF differs from the kernel's, so these are crafted. */
#include <bpf/btf.h>

#include "loader/kernel_btf.h"
#include "tests/unit/unit.h"

#define BITS(bytes) ((bytes)*8)

static struct btf *kernel, *module;

static int make_types(void **state)
{
	int word, inner, unnamed;

	kernel = btf__new_empty();
	word = btf__add_int(kernel, "u32", 4, 0);
	btf__add_struct(kernel, "ib_device", 8);
	btf__add_field(kernel, "index", word, BITS(0), 0);
	btf__add_field(kernel, "dropped", word, BITS(4), 0);
	inner = btf__add_struct(kernel, "shared", 8);
	btf__add_field(kernel, "flag", word, BITS(0), 1);
	btf__add_field(kernel, "id", word, BITS(4), 0);

	module = btf__new_empty_split(kernel);
	unnamed = btf__add_union(module, NULL, 8);
	btf__add_field(module, "res", inner, BITS(0), 0);
	btf__add_struct(module, "ib_device", 64);
	btf__add_field(module, "index", word, BITS(24), 0);
	return btf__add_field(module, NULL, unnamed, BITS(32), 0);
}

static int free_types(void **state)
{
	btf__free(module);
	btf__free(kernel);
	return 0;
}

static void assert_member(const char *type, const char *path, u32 offset, u32 size)
{
	struct layout_member member;

	assert_true(btf_find_member(module, type, path, &member));
	assert_int_equal(member.offset, offset);
	assert_int_equal(member.size, size);
}

static void a_modules_struct_hides_the_kernels(void **state)
{
	assert_member("ib_device", "index", 24, 4);
	assert_member("ib_device", "", 0, 64);
	assert_false(btf_find_member(module, "ib_device", "dropped", &(struct layout_member){}));
}

static void paths_lead_through_unnamed_members_and_shared_types(void **state)
{
	assert_member("ib_device", "res.id", 36, 4);
	assert_member("shared", "id", 4, 4);
}

static void a_bit_field_is_not_taken_for_a_number(void **state)
{
	assert_false(btf_find_member(module, "shared", "flag", &(struct layout_member){}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_modules_struct_hides_the_kernels),
		cmocka_unit_test(paths_lead_through_unnamed_members_and_shared_types),
		cmocka_unit_test(a_bit_field_is_not_taken_for_a_number),
	};

	return cmocka_run_group_tests(tests, make_types, free_types);
}
