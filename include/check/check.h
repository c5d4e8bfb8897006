/* SPDX-License-Identifier: GPL-2.0-only */
/* The doctor's checks. Each is a pure function from facts to findings. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "health/facts.h"

#define MAX_FIGURES 5

enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
	SEVERITIES
};

extern const struct names severity_names;

/* Strings are empty and numbers VALUE_UNKNOWN where they do not apply. */
struct subject {
	char text[128];
	char device[DEVICE_NAME_SIZE];
	u64 port, pid;
	char job[sizeof(((struct job *)0)->name)];
};

struct finding {
	const char *check;
	enum severity severity;
	u64 kind; /* the same for those that differ only in their subject and figures */
	struct subject subject;
	char *message; /* the evidence */
	char *remedy;
	bool is_command;    /* or else it is for a person */
	const char *caveat; /* about the command, or NULL */
	struct item figures[MAX_FIGURES];
	size_t figure_count;
};

enum result {
	RESULT_PASSED,
	RESULT_FOUND,
	RESULT_NOT_CHECKED
};

struct verdict {
	const char *check;
	enum result result;
	const char *reason; /* why it was not checked; it may point into the facts */
};

/* Set the first two, and zero the rest. */
struct diagnosis {
	u64 skipped;	  /* a bit for each check, by its place in check_name() */
	bool is_for_node; /* what one user can cause, or what passes, is at most a note */
	struct finding *findings;
	size_t count;
	struct verdict *verdicts; /* one for each check */
	size_t verdict_count;

	/* While the checks run */
	const struct facts *facts;
	const char *check;
	struct subject subject;
	struct map seen;
	bool is_incomplete; /* memory ran out */
};

/* NULL past the last. */
const char *check_name(size_t index);
/* Free @diagnosis even after a failure. */
int diagnose(const struct facts *facts, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
