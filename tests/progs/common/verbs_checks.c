// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "verbs_checks.h"

static void fill(uint8_t *memory)
{
	static uint64_t state = 1;

	for (size_t i = 0; i < ENDPOINT_BYTES; i += sizeof(state)) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		memcpy(memory + i, &state, sizeof(state));
	}
}

static const struct verbs_check *find_check(const struct verbs_check *check, const char *name)
{
	for (; check->name; check++)
		if (!strcmp(check->name, name))
			return check;
	errx(2, "no check is called %s", name);
}

void verbs_checks_run(int argc, char **argv, const struct verbs_check *checks, struct endpoint *a,
		      struct endpoint *b)
{
	if (argc < 4)
		errx(2, "usage: %s DEVICE PEER_DEVICE CHECK...", argv[0]);

	for (int i = 3; i < argc; i++) {
		const struct verbs_check *check = find_check(checks, argv[i]);

		endpoint_open(a, argv[1], check->type);
		endpoint_open(b, argv[2], check->type);
		fill(a->memory);
		fill(b->memory);
		check->run();
	}
}
