# SPDX-License-Identifier: GPL-2.0-only
#
# The corpus of `make fuzz` grows from run to run; that of fuzz-short starts anew.

FUZZERS ?= netlink words snapshot
FUZZ_SECONDS ?= 600
FUZZ_CFLAGS ?= -O1 -g -fno-omit-frame-pointer

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_SUPPORT := $(filter-out %_fuzzer.c %mutator.c %/seed.c,$(FUZZ_SOURCES))

.PHONY: fuzz fuzz-short fuzzers
fuzz: FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS) -entropic_scale_per_exec_time=1
fuzz-short: FUZZ_OPTIONS = -seed=1 -runs=6000
fuzz-short: FUZZ_CORPUS = corpus-short
fuzz fuzz-short: setup-sanitize
	$(RM) -r $(BUILD)/fuzz/corpus-short
	$(MAKE) $(JOBS) $(FUZZ_SETTINGS) fuzzers
	$(MAKE) $(FUZZ_SETTINGS) FUZZ_OPTIONS='$(FUZZ_OPTIONS)' FUZZ_CORPUS=$(or $(FUZZ_CORPUS),corpus) \
		$(FUZZERS:%=run-fuzzer-%)

# The rest is for a make with these settings.
FUZZ_SETTINGS = BUILD=$(BUILD)/fuzz CC=$(CLANG) CPPFLAGS= LDFLAGS= \
	CFLAGS='$(FUZZ_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all $$(FUZZ_FEEDBACK)'

# Only the command's own branches guide the fuzzer.
$(call objects,$(CMD_SOURCES) $(LIB_SOURCES)): FUZZ_FEEDBACK = -fsanitize=fuzzer-no-link

fuzzers: $(FUZZERS:%=$(BUILD)/%_fuzzer) $(BUILD)/seeds $(BUILD)/dictionary

$(BUILD)/sealed.a $(BUILD)/sealed.ld &: tests/fuzz/seal tests/pure.txt \
		$(call objects,$(CMD_SOURCES) $(LIB_SOURCES) $(FAKE_SOURCES))
	$(call say,SEAL,$(BUILD)/sealed.a)
	tests/fuzz/seal $(BUILD)/sealed $(filter %.o,$^)

FUZZ_LINKED := $(call objects,$(FUZZ_SUPPORT)) $(BUILD)/sealed.a $(BUILD)/sealed.ld

$(BUILD)/%_fuzzer: $(call objects,tests/fuzz/%_fuzzer.c) $(FUZZ_LINKED)
	$(call say,LINK)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter-out %.o,$^) $(LDLIBS)

$(BUILD)/netlink_fuzzer: $(call objects,tests/fuzz/netlink_mutator.c tests/fuzz/mutator.c)
$(BUILD)/snapshot_fuzzer: $(call objects,tests/fuzz/snapshot_mutator.c tests/fuzz/mutator.c)

$(BUILD)/seed: $(call objects,tests/fuzz/seed.c) $(FUZZ_LINKED)
	$(call say,LINK)
	$(CC) $(ALL_CFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/seeds: $(BUILD)/seed $(addprefix tests/fuzz/,commands.txt scene.txt host.jsonl batch.txt)
	$(call say,SEED)
	$(RM) -r $@ $@.new
	mkdir -p $(addprefix $@.new/,netlink words snapshot)
	$< $@.new <tests/fuzz/commands.txt
	cp tests/fuzz/batch.txt $@.new/words/
	mv $@.new $@

# Every string of the command that could be a keyword, a field or a part of a file.
$(BUILD)/dictionary: tests/fuzz/dictionary.txt $(CMD_SOURCES) $(LIB_SOURCES)
	{ cat $<; grep -ohE '"[][A-Za-z0-9_/=-]{2,32}"' $(filter %.c,$^) | sort -u; } >$@

run-fuzzer-%:
	$(call say,FUZZ,$*)
	mkdir -p $(BUILD)/$(FUZZ_CORPUS)/$* $(BUILD)/findings
	UBSAN_OPTIONS=print_stacktrace=1 $(BUILD)/$*_fuzzer $(FUZZ_OPTIONS) -timeout=20 -max_len=$(if $(filter snapshot,$*),65536,16384) -len_control=10 \
		-dict=$(BUILD)/dictionary -artifact_prefix=$(BUILD)/findings/$*- \
		$(BUILD)/$(FUZZ_CORPUS)/$* $(BUILD)/seeds/$* $(wildcard tests/fuzz/found/$*) \
		>$(BUILD)/$*.log 2>&1 || \
		{ grep -av '^#[0-9]' $(BUILD)/$*.log | tail -n 80; false; }
	sed -n 's/^#\([0-9]*\)\tDONE *cov: \([0-9]*\).*/          $*: \1 inputs, \2 edges, no finding/p' $(BUILD)/$*.log
