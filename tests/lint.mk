# SPDX-License-Identifier: GPL-2.0-only

LINT := $(BUILD)/lint
LINT_STEPS := format spdx layers warnings headers unused boundary tidy sparse shell man

C_FILES = $(filter %.c %.h,$(FILES))
# A manual's example may be a script.
SHELL_FILES = $(filter %.bats %.bash,$(FILES)) \
	$(shell grep -lE '^$(HASH)!/bin/(ba|busybox )?sh' $(filter-out man/%,$(FILES)))

.PHONY: lint format $(LINT_STEPS:%=lint-%)
lint: setup-lint
	$(MAKE) $(JOBS) $(LINT_STEPS:%=lint-%)

format:
	clang-format -i $(C_FILES)

lint-format:
	$(call say,LINT,clang-format)
	clang-format --dry-run --Werror $(C_FILES)

lint-spdx:
	$(call say,LINT,"SPDX lines")
	! grep -L 'SPDX-License-Identifier: GPL-2.0-only' $(C_FILES) $(SHELL_FILES) \
		$(filter Makefile %.mk %/Kbuild %.in %/rules man/%,$(FILES)) | sed 's/$$/: no SPDX line/' | grep .

lint-layers:
	$(call say,LINT,"layers")
	tests/layers

lint-warnings:
	$(call say,LINT,"$(CC) -Werror")
	$(MAKE) BUILD=$(LINT) WERROR=1 say= all test-programs

# After lint-warnings, which makes the BPF skeletons.
lint-headers: lint-warnings
	$(call say,LINT,"old uAPI headers")
	tests/old-headers $(CC) -isystem $(LINT)/bpf $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LIB_SOURCES) $(CMD_SOURCES) $(STATIC_SOURCES)
	tests/old-headers $(CLANG) $(BPF_CFLAGS) $(BPF_SOURCES)

lint-unused: lint-warnings
	$(call say,LINT,"unused symbols")
	tests/unused $(patsubst %.c,$(LINT)/obj/%.o,$(LIB_SOURCES) $(CMD_SOURCES) $(UNIT_SOURCES))

lint-boundary: lint-warnings
	$(call say,LINT,"the host's boundary")
	tests/boundary $(patsubst %.c,$(LINT)/obj/%.o,$(LIB_SOURCES) $(CMD_SOURCES))

# A file is checked again when its object, which tracks the headers, has changed.
lint-tidy: lint-warnings
	$(call say,LINT,clang-tidy)
	$(MAKE) BUILD=$(LINT) WERROR=1 say= \
		$(patsubst %.c,$(LINT)/tidy/%,$(LIB_SOURCES) $(CMD_SOURCES) $(TEST_SOURCES) $(FUZZ_SOURCES) $(BPF_SOURCES))

tidy = clang-tidy --quiet $(1) -- $(2) >$@.log 2>&1 || { cat $@.log; false; }

$(BUILD)/tidy/bpf/%.bpf: $(BUILD)/bpf/%.bpf.o .clang-tidy
	mkdir -p $(@D)
	$(call tidy,bpf/$*.bpf.c,$(BPF_CFLAGS))
	touch $@

$(BUILD)/tidy/%: $(BUILD)/obj/%.o .clang-tidy
	mkdir -p $(@D)
	$(call tidy,$*.c,$(ALL_CPPFLAGS) $(ALL_CFLAGS))
	touch $@

# sparse also objects to the kernel's own headers; only our files count. Debian's
# newest headers lack the script that lets sparse run, so that kernel gets W=1 alone.
lint-sparse: $(addprefix lint-sparse-,$(sort $(DRIVER_KERNELS) newest))
lint-sparse-%:
	$(call say,LINT,"sparse and W=1 on Linux $*")
	mkdir -p $(LINT)
	+headers=$$(tests/guest/headers $*) && \
		{ $(call kbuild,$$headers,$(LINT)/kernel/$*,W=1 C=2 KCFLAGS=-Werror); } \
		>$(LINT)/sparse-$*.log 2>&1 || { cat $(LINT)/sparse-$*.log; false; }
	! grep -E '^[^ ]*/lint/kernel/[^ ]*: (warning|error)' $(LINT)/sparse-$*.log

lint-shell:
	$(call say,LINT,shellcheck)
	shellcheck -x -P SCRIPTDIR $(SHELL_FILES)

lint-man:
	$(call say,LINT,mandoc)
	mandoc -Tlint $(filter man/%,$(FILES))
