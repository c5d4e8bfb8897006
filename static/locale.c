// SPDX-License-Identifier: GPL-2.0-only
/* Only ASCII and UTF-8 are built into glibc; it would load a module for any other encoding. */
#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "static/wrap.h"

typeof(setlocale) __real_setlocale;

WRAP(char *, setlocale, int category, const char *name)
{
	char *chosen = __real_setlocale(category, name);

	if (!name || !chosen || !strcmp(nl_langinfo(CODESET), "UTF-8"))
		return chosen;
	return __real_setlocale(category, "C");
}
