// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/live.h"
#include "sys/file.h"
#include "sys/holder.h"
#include "sys/netdev.h"
#include "sys/task.h"
#include "tests/unit/unit.h"

#define NO_SUCH_PID 0x7fffffff

static void a_file_is_cut_to_fit_and_loses_its_newline(void **state)
{
	char text[16];

	prctl(PR_SET_NAME, "reader");
	assert_int_equal(file_read(&live_host, text, sizeof(text), "/proc/%d/comm", getpid()), 6);
	assert_string_equal(text, "reader");
	assert_int_equal(file_read(&live_host, text, 4, "/proc/self/comm"), 3);
	assert_string_equal(text, "rea");
	assert_int_equal(file_read(&live_host, text, sizeof(text), "/proc/self"), -EISDIR);
	assert_int_equal(file_read(&live_host, text, sizeof(text), "/proc/%d", NO_SUCH_PID),
			 -ENOENT);
	assert_string_equal(text, "");
}

static void a_key_is_whole_and_starts_a_line(void **state)
{
	const char *text = "Name:\tUid: 1\nUids: 2\n\nUid:\t 3";

	assert_string_equal(file_find_key(text, "Uid"), "3");
	assert_null(file_find_key(text, "Gid"));
}

static void a_name_is_kept_until_the_tasks_are_cleared(void **state)
{
	struct tasks tasks = { &live_host };

	prctl(PR_SET_NAME, "a b\n\xff\n");
	assert_string_equal(task_comm(&tasks, getpid()), "a b\n\xff\n");
	prctl(PR_SET_NAME, "later");
	assert_string_equal(task_comm(&tasks, getpid()), "a b\n\xff\n");
	tasks_clear(&tasks);
	assert_string_equal(task_comm(&tasks, getpid()), "later");
	tasks_clear(&tasks);
}

static void *look_at_self(void *facts)
{
	struct tasks tasks = { &live_host };

	prctl(PR_SET_NAME, "\nTgid:\t1\nUid:\t7");
	task_tgid(&tasks, gettid(), (u64 *)facts);
	task_uid(&tasks, gettid(), (u64 *)facts + 1);
	tasks_clear(&tasks);
	return NULL;
}

static void a_thread_leads_to_its_process_whatever_its_name(void **state)
{
	u64 facts[2] = { UINT64_MAX, UINT64_MAX };
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, look_at_self, facts), 0);
	pthread_join(thread, NULL);
	assert_int_equal(facts[0], getpid());
	assert_int_equal(facts[1], getuid());
}

static void a_cgroup_is_the_whole_path_of_one_hierarchy(void **state)
{
	char lines[16384], *wanted;
	struct tasks tasks = { &live_host };
	const ssize_t length = file_read(&live_host, lines, sizeof(lines) - 1, "/proc/self/cgroup");

	assert_true(length > 0);
	memcpy(lines + length, "\n", sizeof("\n"));
	assert_true(asprintf(&wanted, "%s:%s\n", strstr(lines, "rdma:") ? "rdma" : "0:",
			     task_cgroup(&tasks, getpid())) > 0);
	assert_non_null(strstr(lines, wanted));
	free(wanted);
	tasks_clear(&tasks);
}

static void a_thread_that_is_gone_has_no_facts(void **state)
{
	struct tasks tasks = { &live_host };
	u64 number;

	assert_null(task_comm(&tasks, NO_SUCH_PID));
	assert_null(task_cgroup(&tasks, NO_SUCH_PID));
	assert_false(task_tgid(&tasks, NO_SUCH_PID, &number));
	assert_false(task_uid(&tasks, NO_SUCH_PID, &number));
	assert_false(task_rank(&tasks, NO_SUCH_PID, &number));
	assert_false(tasks.lacks_ranks);
	tasks_clear(&tasks);
}

/* Of a shell, once it has shown that it runs. */
static u64 rank_with(const char *const *environment)
{
	struct tasks tasks = { &live_host };
	u64 rank = 0;
	int ends[2];
	pid_t child;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	child = fork();
	if (!child) {
		dup2(ends[1], STDIN_FILENO);
		execle("/bin/sh", "sh", "-c", "echo >&0; read line", NULL, environment);
		_exit(1);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &(char){ 0 }, 1), 1);
	task_rank(&tasks, child, &rank);
	assert_false(tasks.lacks_ranks);
	tasks_clear(&tasks);
	close(ends[0]);
	waitpid(child, NULL, 0);
	return rank;
}

#define RANK_WITH(...) rank_with((const char *const[]){ __VA_ARGS__, NULL })

static void the_rank_is_the_innermost_launchers(void **state)
{
	assert_int_equal(RANK_WITH("SLURM_PROCID=0"), 0);
	assert_int_equal(RANK_WITH("PMIX_RANK=2", "RANK=17", "SLURM_PROCID=2"), 17);
	assert_int_equal(RANK_WITH("RANK=major", "PMI_RANK=3"), 3);
	assert_int_equal(RANK_WITH("LOCAL_RANK=1", "RANK=-1", "PMI_RANK=", "A=RANK=1"),
			 VALUE_UNKNOWN);
}

static bool is_listed(u32 pid, int fd)
{
	const dev_t full = makedev(1, 7);
	struct holders holders;
	bool is_found = false;

	assert_int_equal(holders_read(&live_host, pid, full, &holders), 0);
	for (size_t i = 0; i < holders.count; i++)
		is_found |= (pid_t)holders.list[i].pid == getpid() && holders.list[i].fd == fd &&
			    holders.list[i].device == full;
	free(holders.list);
	return is_found;
}

static void a_holder_is_found_while_it_has_the_device_open(void **state)
{
	const int fd = open("/dev/full", O_RDONLY);

	assert_true(is_listed(getpid(), fd));
	assert_true(is_listed(0, fd));
	close(fd);
	assert_false(is_listed(getpid(), fd));
	assert_int_equal(holders_read(&live_host, NO_SUCH_PID, 0, &(struct holders){}), -ENOENT);
}

static void an_ipv4_address_has_no_leading_zeros(void **state)
{
	static const char *const addresses[] = { "::ffff:0.9.10.99", "::ffff:100.205.255.0" };
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		assert_int_equal(inet_pton(AF_INET6, addresses[i], &address), 1);
		address_format(&address, text);
		assert_string_equal(text, addresses[i] + strlen("::ffff:"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_cut_to_fit_and_loses_its_newline),
		cmocka_unit_test(a_key_is_whole_and_starts_a_line),
		cmocka_unit_test(a_name_is_kept_until_the_tasks_are_cleared),
		cmocka_unit_test(a_thread_leads_to_its_process_whatever_its_name),
		cmocka_unit_test(a_cgroup_is_the_whole_path_of_one_hierarchy),
		cmocka_unit_test(a_thread_that_is_gone_has_no_facts),
		cmocka_unit_test(the_rank_is_the_innermost_launchers),
		cmocka_unit_test(a_holder_is_found_while_it_has_the_device_open),
		cmocka_unit_test(an_ipv4_address_has_no_leading_zeros),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
