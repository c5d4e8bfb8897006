# SPDX-License-Identifier: GPL-2.0-only

JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
PROG_SOURCES := $(wildcard tests/progs/*.c)
PROG_SUPPORT := $(wildcard tests/progs/common/*.c)
PRELOAD_SOURCES := $(wildcard tests/progs/preload/*.c)
FAKE_SOURCES := $(wildcard tests/cli/fake/*.c)
TEST_SOURCES := $(FAKE_SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT) $(PROG_SOURCES) $(PROG_SUPPORT) \
	$(PRELOAD_SOURCES)

$(BUILD)/tests/unit/%: $(call objects,tests/unit/%.c $(UNIT_SUPPORT)) $(BUILD)/librdmatool.a
	$(call say,LINK)
	mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) -lcmocka

$(BUILD)/tests/unit/fields_test: $(call objects,rdma/top/columns.c rdma/top/entry.c)
$(BUILD)/tests/unit/pace_test: $(call objects,rdma/watch/pace.c)

# The command once more, with a fake kernel in place of its netlink socket.
FAKED_CALLS := recvmmsg $(addprefix mnl_socket_,open2 close get_fd setsockopt bind sendto recvfrom) \
	$(addprefix read_,file folder status link)
$(BUILD)/tests/cli/rdma: $(call objects,$(CMD_SOURCES) $(FAKE_SOURCES)) $(BUILD)/librdmatool.a
	$(call say,LINK)
	mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(FAKED_CALLS:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS)

$(BUILD)/tests/bin/%: $(call objects,tests/progs/%.c $(PROG_SUPPORT))
	$(call say,LINK)
	mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lrdmacm -libverbs -pthread

$(BUILD)/tests/bin/%.so: tests/progs/preload/%.c
	$(call say,LINK)
	mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

.PHONY: host-programs test-programs guest-files check test test-sanitize test-kasan test-packages
.PHONY: test-hosts test-long test-arm64 soak bench demo shell
host-programs: $(UNIT_SOURCES:%.c=$(BUILD)/%) $(BUILD)/tests/cli/rdma
test-programs: host-programs $(PROG_SOURCES:tests/progs/%.c=$(BUILD)/tests/bin/%) \
	$(PRELOAD_SOURCES:tests/progs/preload/%.c=$(BUILD)/tests/bin/%.so)
NEWEST_KERNEL = $(lastword $(KERNELS))

setup-%:
	tests/setup $*

# A second make, so that no compiler starts before its packages are there.
guest-files: setup-guest
	$(MAKE) $(JOBS) all test-programs modules

# For a package's build, which may install nothing and boot nothing.
check: host-programs
	BUILD=$(BUILD) tests/run unit cli

# TESTS picks among "unit", "cli" and files of tests/guest; KERNELS among the kernels.
test: setup-test
	$(MAKE) guest-files
	BUILD=$(BUILD) KERNELS='$(KERNELS)' tests/run $(TESTS)

# Each file names its kernels, and a KERNELS of the caller's narrows them. siw is built
# only for the kernels of the files that speak of it.
HOST_TESTS = $(or $(TESTS),$(wildcard tests/hosts/*.bats))
ASKED_KERNELS = $(if $(filter file,$(origin KERNELS)),,$(KERNELS))
kernels_of = $(if $(1),$(shell KERNELS='$(ASKED_KERNELS)' tests/guest/plan $(1) 2>/dev/null | cut -d' ' -f1))
test-hosts: setup-hosts
	KERNELS='$(ASKED_KERNELS)' tests/guest/plan $(HOST_TESTS) >/dev/null
	$(MAKE) $(JOBS) $(addprefix kernel-,$(call kernels_of,$(HOST_TESTS))) \
		$(addprefix siw-,$(call kernels_of,$(shell grep -lw siw $(HOST_TESTS))))
	$(MAKE) guest-files KERNELS='$(call kernels_of,$(HOST_TESTS))'
	BUILD=$(BUILD) KERNELS='$(ASKED_KERNELS)' tests/run $(HOST_TESTS)

test-arm64: setup-arm64
	$(MAKE) arm64
	BUILD=$(BUILD)/arm64 KERNELS=arm64 tests/run tests/arm64/arm64.bats

kernel-%:
	tests/guest/kernel $* >/dev/null

siw-%:
	tests/guest/siw $*

# With clang, because gcc's UBSan ignores log_path beside ASan. The programs that
# make traffic stay plain: they lock, unmap and scribble on memory on purpose.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED := $(BUILD)/sanitize
test-sanitize: setup-test setup-sanitize
	$(MAKE) guest-files KERNELS=$(NEWEST_KERNEL)
	$(MAKE) $(JOBS) BUILD=$(SANITIZED) CC=$(CLANG) CFLAGS='-O1 -g $(SANITIZERS)' WERROR=1 all host-programs
	ln -sfn ../kernel $(SANITIZED)/kernel
	ln -sfn ../../tests/bin $(SANITIZED)/tests/bin
	BUILD=$(SANITIZED) KERNELS=$(NEWEST_KERNEL) WRAPPER=tests/sanitized tests/run $(TESTS)

# The first run builds a kernel, which is too slow for CI. Races need two CPUs.
test-kasan: setup-kasan
	$(MAKE) test KERNELS=kasan GUESTS=1 GUEST_CPUS=$(or $(GUEST_CPUS),2) SLOWDOWN=5 \
		TESTS='$(or $(TESTS),$(wildcard tests/guest/sim*.bats))'

$(BUILD)/tests/bin/allreduce: tests/long/allreduce.c
	$(call say,MPICC)
	mkdir -p $(@D)
	mpicc $(ALL_CFLAGS) -Werror $(LDFLAGS) -o $@ $<

# Too slow for CI.
test-long: setup-long
	$(MAKE) $(BUILD)/tests/bin/allreduce
	$(MAKE) test KERNELS=$(NEWEST_KERNEL) SLOWDOWN=5 TESTS='$(or $(TESTS),$(wildcard tests/long/*.bats))'

test-packages: setup-packages
	$(MAKE) guest-files deb
	BUILD=$(BUILD) KERNELS='$(KERNELS)' tests/run packages

SOAK_SECONDS ?= 600
soak: setup-test
	$(MAKE) guest-files KERNELS=$(NEWEST_KERNEL)
	tests/guest/run -k $(NEWEST_KERNEL) -t $$(($(SOAK_SECONDS) * 2 + 300)) \
		$(if $(GUEST_CPUS),-P -c $(GUEST_CPUS)) BUILD=$(BUILD) tests/soak/soak $(SOAK_SECONDS)

BENCHES ?= $(filter-out %.bash %.bt,$(notdir $(wildcard tests/bench/*)))

# A benchmark counts instructions on one CPU, unless it has a "# runner: OPTIONS" line.
bench: setup-bench
	$(MAKE) guest-files KERNELS=$(NEWEST_KERNEL)
	set -e; for name in $(BENCHES); do \
		echo "== $$name"; \
		options=$$(sed -n 's/^# runner: //p' tests/bench/$$name); \
		tests/guest/run -k $(NEWEST_KERNEL) $${options:--i} -m 8192 -t 3600 BUILD=$(BUILD) tests/bench/$$name; \
	done

demo:
	$(MAKE) guest-files KERNELS=$(NEWEST_KERNEL)
	tests/guest/run -k $(NEWEST_KERNEL) BUILD=$(BUILD) tests/guest/demo

shell:
	$(MAKE) guest-files KERNELS=$(NEWEST_KERNEL)
	tests/guest/run -k $(NEWEST_KERNEL) -T -t 0 BUILD=$(BUILD) tests/guest/shell
