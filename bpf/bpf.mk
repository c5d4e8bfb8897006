# SPDX-License-Identifier: GPL-2.0-only
#
# bpf/NAME.bpf.c becomes the skeleton NAME.skel.h, which embeds it in the command.

CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/bpf/%.skel.h)
# The BPF target has no <asm/types.h> of its own, so it borrows the host's.
HOST_INCLUDES = $(shell $(CLANG) -v -E - </dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|\1|p')
BPF_CFLAGS = -target bpf -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	$(if $(WERROR),-Werror) -iquote include $(shell $(PKG_CONFIG) --cflags libbpf) \
	$(HOST_INCLUDES:%=-idirafter %)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call say,BPF,$<)
	mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -MT $@ -MF $@.d -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/bpf/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(call objects,$(wildcard rdma/trace/*.c)): $(BPF_SKELETONS)

-include $(wildcard $(BUILD)/bpf/*.d)
