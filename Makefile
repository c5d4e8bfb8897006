# SPDX-License-Identifier: GPL-2.0-only
#
#   make            the command, build/rdma
#   make install    it and its manuals, under DESTDIR and PREFIX
#   make deb        its package and rdma_sim's, build/deb/
#   make rpm        the same for RPM hosts, build/rpm/
#   make static     one file that needs no library, build/static/rdma
#   make arm64      that file for arm64, build/arm64/rdma
#   make modules    rdma_sim for the test kernels, build/kernel/RELEASE/
#   make demo       show the main commands in a guest
#   make shell      a prompt in that guest
#   make test       the tests, on the host and on both kernels
#   make lint       format check and static analysis
#
# All but the first two install the Debian packages that they lack.
# docs/install.md and docs/testing.md have the other targets and the variables.

VERSION := 0.1.0
BUILD ?= build
KERNELS ?= 6.1 6.12

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := libmnl json-c libbpf ncursesw zlib
# The first whose calls fail with NULL or a negative errno
OLDEST_LIBBPF := 1.0
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(if $(WERROR),-Werror)
ALL_CPPFLAGS = -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -iquote include -iquote . -isystem $(BUILD)/bpf \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) libmicrohttpd) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 $(WARNINGS) $(CFLAGS)
# The C library keeps base64 in libresolv.
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lresolv -pthread

LIB_SOURCES := $(sort $(wildcard lib/*/*.c))
CMD_SOURCES := $(sort $(wildcard rdma/*.c rdma/*/*.c))
FILES = $(shell find . \( -path ./.git -o -path ./build -o -path './$(BUILD)' \) -prune -o -type f -printf '%P\n' | sort)
HASH := \#
objects = $(1:%.c=$(BUILD)/obj/%.o)

ifndef V
.SILENT:
say = @printf '  %-7s %s\n' $(1) $(or $(2),$@)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

.PHONY: all clean
all: $(BUILD)/rdma

$(BUILD)/rdma: $(call objects,$(CMD_SOURCES)) $(BUILD)/librdmatool.a
	$(call say,LINK)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/librdmatool.a: $(call objects,$(LIB_SOURCES))
	$(call say,AR)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	$(call say,CC,$<)
	mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

include bpf/bpf.mk

# One line, where the compiler would print hundreds.
.PHONY: new-enough-libbpf
$(call objects,$(LIB_SOURCES) $(CMD_SOURCES)) $(BPF_SOURCES:%.c=$(BUILD)/%.o): | new-enough-libbpf
new-enough-libbpf:
	$(if $(shell $(PKG_CONFIG) --atleast-version=$(OLDEST_LIBBPF) libbpf 2>/dev/null || echo no),$(error \
		the build needs libbpf $(OLDEST_LIBBPF) or newer, and $(PKG_CONFIG) finds \
		$(or $(shell $(PKG_CONFIG) --modversion libbpf 2>/dev/null),none); or run 'make static' on \
		Debian 12 or 13, and copy build/static/rdma here))

include kernel/modules.mk
include static/static.mk
include install.mk
include tests/tests.mk
include tests/fuzz/fuzz.mk
include tests/lint.mk
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
