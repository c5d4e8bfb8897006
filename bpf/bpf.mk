# SPDX-License-Identifier: GPL-2.0-only
#
# bpf/NAME.bpf.c becomes the skeleton NAME.skel.h, which embeds it in the command.

CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/bpf/%.skel.h)
# A kprobe reads the registers of the machine that $(CC) builds for, and the BPF
# target has no <asm/...> of its own, so it borrows that machine's.
BPF_MACHINE = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
BPF_ARCH = $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(patsubst ppc64le,powerpc,\
	$(patsubst powerpc64le,powerpc,$(patsubst riscv64,riscv,$(BPF_MACHINE))))))
TARGET_INCLUDES = $(shell $(CC) $(CPPFLAGS) -v -E - </dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|\1|p')
# For a later CPU, clang makes atomic additions that Linux 5.10 lacks.
BPF_CFLAGS = -target bpf -mcpu=v2 -D__TARGET_ARCH_$(strip $(BPF_ARCH)) -std=gnu11 -O2 -g \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
	-iquote include $(shell $(PKG_CONFIG) --cflags libbpf) $(TARGET_INCLUDES:%=-idirafter %)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call say,BPF,$<)
	mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -MT $@ -MF $@.d -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/bpf/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(call objects,$(wildcard rdma/trace/*.c)): $(BPF_SKELETONS)

-include $(wildcard $(BUILD)/bpf/*.d)
