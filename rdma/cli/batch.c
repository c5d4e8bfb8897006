// SPDX-License-Identifier: GPL-2.0-only
/* rdma -b FILE */
#include <stdlib.h>

#include "base/error.h"
#include "base/script.h"
#include "rdma/cli/cli.h"

static int run_lines(struct cli *cli, struct script *script, const char *path)
{
	int result, status = 0;

	while ((result = script_next(script))) {
		cli->after_dashes = script->after_dashes;
		if (!(result < 0 ? cli_report(result) : cli_run(cli, script->words)))
			continue;
		status = cli_report(
			error_verbatim(EINVAL, "Command failed %s:%lu", path, script->line_number));
		if (!cli->options.force || cli->out.error || (result < 0 && result != -EINVAL))
			break;
	}
	return status;
}

int batch_run(struct cli *cli, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct script *script;
	int status;

	if (!file)
		return cli_report(error_errno(errno, "cannot open batch file '%s'", path));
	script = calloc(1, sizeof(*script));
	if (script) {
		script->file = file;
		status = run_lines(cli, script, path);
	} else {
		status = cli_report(error_no_memory());
	}
	free(script);
	if (file != stdin)
		fclose(file);
	return status;
}
