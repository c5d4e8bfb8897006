// SPDX-License-Identifier: GPL-2.0-only
/* After the first line, the unpacked text of the snapshots that it names "1", "2" and so on. */
#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct span input = { (const char *)data, size };
	const struct span command = take_command(&input);

	datagram_tap = limit_datagrams;
	make_up_host();
	run_command(command, (struct span){}, input);
	return 0;
}
