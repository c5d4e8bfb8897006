/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Even in a static program, some of glibc's calls load the host's modules, which
 * bring in the host's own libc and can crash. The linker sends those calls here.
 */
#ifndef STATIC_WRAP_H
#define STATIC_WRAP_H

/* Begins the definition of what stands in for @name; list it in static.mk too. */
#define WRAP(type, name, ...)       \
	typeof(name) __wrap_##name; \
	type __wrap_##name(__VA_ARGS__)

#endif
