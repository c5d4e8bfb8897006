// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <limits.h>
#include <sys/select.h>

#include "base/error.h"
#include "rdma/export/mhd.h"

#define SONAME "libmicrohttpd.so.12"
#define FIND(library, name) (mhd.name = dlsym(library, "MHD_" #name))
#define FOREVER ULLONG_MAX
#define MS_PER_SECOND 1000
#define US_PER_MS 1000

static enum MHD_Result run_wait(struct MHD_Daemon *daemon, int limit_ms)
{
	fd_set in = {}, out = {}, odd = {};
	MHD_UNSIGNED_LONG_LONG wait_ms;
	MHD_socket last = MHD_INVALID_SOCKET;
	struct timeval limit;

	if (mhd.get_fdset2(daemon, &in, &out, &odd, &last, FD_SETSIZE) != MHD_YES)
		return MHD_NO;
	if (mhd.get_timeout(daemon, &wait_ms) != MHD_YES)
		wait_ms = FOREVER;
	if (limit_ms >= 0)
		wait_ms = min_u64(wait_ms, limit_ms);
	limit = (struct timeval){ wait_ms / MS_PER_SECOND, wait_ms % MS_PER_SECOND * US_PER_MS };
	if (select(last + 1, &in, &out, &odd, wait_ms == FOREVER ? NULL : &limit) < 0)
		return errno == EINTR ? MHD_YES : MHD_NO;
	return mhd.run_from_select(daemon, &in, &out, &odd);
}

struct mhd mhd = { .run_wait = run_wait };

int mhd_load(void)
{
	void *library = dlopen(SONAME, RTLD_NOW);

	if (library && FIND(library, start_daemon) && FIND(library, stop_daemon) &&
	    FIND(library, get_fdset2) && FIND(library, get_timeout) &&
	    FIND(library, run_from_select) && FIND(library, get_connection_info) &&
	    FIND(library, lookup_connection_value) && FIND(library, create_response_from_buffer) &&
	    FIND(library, add_response_header) && FIND(library, queue_response) &&
	    FIND(library, destroy_response))
		return 0;
	return error_set(ELIBACC, "'listen' needs libmicrohttpd: %s", dlerror());
}
