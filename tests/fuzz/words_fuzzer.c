// SPDX-License-Identifier: GPL-2.0-only
/* Command lines, completion, and after the first line a batch file on standard input. */
#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct span input = { (const char *)data, size };
	const struct span command = take_command(&input);

	datagram_tap = limit_datagrams;
	run_command(command, input, make_up_host());
	return 0;
}
