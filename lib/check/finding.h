/* SPDX-License-Identifier: GPL-2.0-only */
/* How a check says what it has found. */
#ifndef LIB_CHECK_FINDING_H
#define LIB_CHECK_FINDING_H

#include "check/check.h"

/* These set the subject of the findings that follow. */
__printf(2, 3) void about(struct diagnosis *out, const char *format, ...);
void about_device(struct diagnosis *out, const char *name);
void about_port(struct diagnosis *out, const struct port_facts *port);
void about_process(struct diagnosis *out, u64 pid, const char *name, const struct job *job);

/* Add a finding. Those with one @format and severity are of one kind. */
__printf(3, 4) void found(struct diagnosis *out, enum severity severity, const char *format, ...);

/* The rest add to the last finding. */
void figure(struct diagnosis *out, const char *key, u64 number);
void label(struct diagnosis *out, const char *key, const char *text);
/* It is of another kind than those with another @text. */
void set_apart(struct diagnosis *out, const char *text);
/* For one whose subject is a process or a cgroup. */
void on_device(struct diagnosis *out, const char *name, u64 port);

/* Its remedy is a shell command. Further calls add more, each to run if the last succeeds. */
__printf(2, 3) void fix(struct diagnosis *out, const char *format, ...);
/* The same for one that must run in the network namespace that was looked at. */
__printf(2, 3) void fix_in_netns(struct diagnosis *out, const char *format, ...);
void caveat(struct diagnosis *out, const char *text);
/* Its remedy is for a person. */
__printf(2, 3) void advise(struct diagnosis *out, const char *format, ...);

/* For the last finding: one user can cause it, or it passes by itself. */
void spare_node(struct diagnosis *out);

/* Has the running check not met @thing yet? For what several devices share. */
bool is_new(struct diagnosis *out, const void *thing);

/* Within one word of a shell's. It lasts to the end of the block. */
#define QUOTED(name) quote((char[QUOTED_SIZE]){}, name)
#define QUOTED_SIZE 2048
const char *quote(char buffer[QUOTED_SIZE], const char *name);

#endif
