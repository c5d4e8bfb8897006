// SPDX-License-Identifier: GPL-2.0-only
/* What a cgroup's path and files, and a process's mappings, reveal. */
#include "sys/job.h"
#include "sys/limits.h"
#include "sys/maps.h"
#include "tests/unit/unit.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "1b2c3d4e-0000-1111-2222-333344445555"

static void ids_are_read_from_each_runtimes_path(void **state)
{
	static const char *const cases[][4] = {
		{ "/system.slice/docker-" ID ".scope", ID, "", "" },
		{ "/kubepods/burstable/pod" POD "/" ID, ID, POD, "" },
		{ "/kubepods.slice/kubepods-pod1b2c3d4e_0000_1111_2222_333344445555.slice/cri-containerd-" ID
		  ".scope",
		  ID, POD, "" },
		{ "/system.slice/slurmstepd.scope/job_4711/step_0/user/task_1", "", "", "4711" },
		{ "/slurm/uid_1000/job_7", "", "", "7" },
		{ "/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0", "", "",
		  "s5K1KKYAYG5D00" },
		{ "/system.slice/slurmstepd.scope/system", "", "", "" },
		{ "/system.slice/slurmstepd.scope/job_", "", "", "" },
		{ "/../../pod" POD "/" ID, ID, POD, "" },
		{ "/user.slice/job_7/pod" POD "/" ID "0", "", "", "" },
	};
	struct job job;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		job_from_cgroup(cases[i][0], &job);
		assert_string_equal(job.container, cases[i][1]);
		assert_string_equal(job.pod, cases[i][2]);
		assert_string_equal(job.slurm_job, cases[i][3]);
	}
}

static void a_mapping_is_known_by_its_path_or_its_mount(void **state)
{
	char text[] = "1000-2000 rw-p 00000000 00:00 0 \n"
		      "2000-3000 rw-s 00000000 00:01 9    /dev/zero (deleted)\n"
		      "3000-4000 rw-s 00000000 00:05 7    /dev/nvidia0\n"
		      "5000-6000 rw-s 00000000 00:2a 3    /dev/hugepages/spdk map\n";
	char mountinfo[] = "30 24 0:42 / /dev/hugepages rw - hugetlbfs none rw\n";
	struct maps maps = {};

	assert_int_equal(maps_parse(text, mountinfo, &maps), 0);
	assert_int_equal(maps_find(&maps, 0x1fff)->kind, MAPPING_ANONYMOUS);
	assert_int_equal(maps_find(&maps, 0x2000)->kind, MAPPING_ANONYMOUS);
	assert_int_equal(maps_find(&maps, 0x3000)->kind, MAPPING_DEVICE);
	assert_null(maps_find(&maps, 0x4000));
	assert_int_equal(maps_find(&maps, 0x5000)->kind, MAPPING_HUGE_PAGES);
	assert_string_equal(maps_find(&maps, 0x5000)->path, "/dev/hugepages/spdk map");
	maps_free(&maps);
}

static void a_limit_is_found_behind_a_thousand_devices(void **state)
{
	struct writer text = WRITER_TO_MEMORY;
	u64 amounts[CGROUP_RESOURCES];
	char prefix[] = "mlx5_1 hca_handle=1 hca_object=1";

	for (int i = 1000; i > 1; i--)
		put_format(&text, "mlx5_%d hca_handle=7 hca_object=7 \n", i);
	put_string(&text, "mlx5_1 hca_handle=max hca_object=2000 \n");
	writer_string(&text);
	assert_true(cgroup_amounts_parse(text.data, "mlx5_1", amounts));
	assert_int_equal(amounts[CGROUP_HANDLES], VALUE_UNLIMITED);
	assert_int_equal(amounts[CGROUP_OBJECTS], 2000);
	assert_false(cgroup_amounts_parse(prefix, "mlx5_", amounts));
	writer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ids_are_read_from_each_runtimes_path),
		cmocka_unit_test(a_mapping_is_known_by_its_path_or_its_mount),
		cmocka_unit_test(a_limit_is_found_behind_a_thousand_devices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
