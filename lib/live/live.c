// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/live/sources.h"
#include "live/netns.h"

static const struct {
	source_fn *answer;
	text_source_fn *write;
} sources[SOURCES] = {
	[SOURCE_SYSTEM... SOURCE_RAW] = { get_reply },
	[SOURCE_DEVICES] = { list_devices },
	[SOURCE_OBJECTS] = { walk_table },
	[SOURCE_FRMR_POOLS] = { list_frmr_pools },
	[SOURCE_EVENTS] = { list_events },
	[SOURCE_QUERY] = { borrow_and_query },
	[SOURCE_NETDEVS] = { list_netdevs },
	[SOURCE_ADDRESSES] = { list_addresses },
	[SOURCE_ROUTES... SOURCE_RULES] = { list_routes },
	[SOURCE_ROUTE] = { get_route },
	[SOURCE_DCB] = { get_dcb },
	[SOURCE_LIMITS].write = read_limits,
	[SOURCE_RANK] = { read_process_memory },
	[SOURCE_VARIABLES... SOURCE_MAPPINGS] = { read_process_memory },
	[SOURCE_DENIED] = { read_denied_nodes },
	[SOURCE_STRANDED].write = read_stranded,
	[SOURCE_FILE].write = read_file,
	[SOURCE_FOLDER].write = read_folder,
	[SOURCE_STATUS].write = read_status,
	[SOURCE_LINK].write = read_link,
	[SOURCE_NAMED].write = find_named,
	[SOURCE_HOLDERS].write = read_holders,
	[SOURCE_THREAD].write = find_thread,
	[SOURCE_CAPABILITY].write = check_capability,
	[SOURCE_USER].write = read_user,
};

char device_root[];
static struct netlink *shared_socket;
static int home_netns = -1; /* while we are in another */

static int ask(struct host *host, const struct question *question, answer_fn *take, void *context)
{
	struct writer text = WRITER_TO_MEMORY;
	int err;

	if (sources[question->source].answer)
		return sources[question->source].answer(question, take, context);
	err = sources[question->source].write(question, &text);
	if (!err)
		err = text.error ? error_no_memory() :
				   take((struct span){ text.data, text.length }, context);
	writer_free(&text);
	return err;
}

int live_socket(struct netlink **netlink)
{
	const int err = shared_socket ? 0 : netlink_open(&shared_socket, NETLINK_RDMA);

	*netlink = shared_socket;
	return err;
}

static void rest(struct host *host)
{
	netlink_close(shared_socket);
	shared_socket = NULL;
	stop_reading_memory();
	forget_verbs_devices();
}

/* A socket stays in the namespace where it was opened. */
static int enter(struct host *host, u32 pid)
{
	const int err = pid ? netns_visit(pid, &home_netns) : netns_return(home_netns);

	rest(host);
	if (pid && !err)
		snprintf(device_root, sizeof(device_root), "/proc/%u/root", pid);
	else
		device_root[0] = '\0';
	return err;
}

static void identify(struct host *host, struct host_identity *identity)
{
	struct utsname names = {};
	struct timespec wall;

	uname(&names);
	memcpy(identity->name, names.nodename, sizeof(identity->name));
	memcpy(identity->release, names.release, sizeof(identity->release));
	clock_gettime(CLOCK_REALTIME, &wall);
	identity->time = wall.tv_sec;
	identity->nanoseconds = wall.tv_nsec;
}

static u64 now(struct host *host)
{
	return clock_now();
}

static bool wait_until(struct host *host, u64 time)
{
	clock_sleep_until(time);
	return true;
}

struct host live_host = { ask, enter, identify, now, wait_until, rest };
