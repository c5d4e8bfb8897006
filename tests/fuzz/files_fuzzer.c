// SPDX-License-Identifier: GPL-2.0-only
/* /proc, sysfs and the answers of uverbs: after the first line, files as in host.txt. */
#include "tests/cli/fake/fake.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct span input = { (const char *)data, size };
	const struct span command = take_command(&input);

	/* The fake kernel reads its scene once, and before an input can replace it. */
	if (!datagram_tap) {
		datagram_tap = limit_datagrams;
		run_command((struct span){ "dev", strlen("dev") }, (struct span){});
	}
	files_overlay(input);
	run_command(command, (struct span){});
	files_overlay((struct span){});
	return 0;
}
