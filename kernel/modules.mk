# SPDX-License-Identifier: GPL-2.0-only
#
# Builds kernel/ against each test kernel. Kbuild writes beside its sources, so
# it is pointed at a folder of links to them.

MODULE_SOURCES := $(wildcard kernel/Kbuild kernel/*.[ch])

# $(call kbuild,HEADERS,FOLDER,ARGUMENTS)
kbuild = mkdir -p $(2) && find $(2) -xtype l -delete && ln -sf $(abspath $(MODULE_SOURCES)) $(2) && \
	env -u CFLAGS -u LDFLAGS -u CPPFLAGS \
	$(MAKE) $(if $(V),,-s) MAKEOVERRIDES= -C $(1) M=$(abspath $(2)) $(3) modules

.PHONY: modules
modules: $(KERNELS:%=modules-%)

modules-%: setup-guest
	$(call say,KBUILD,"rdma_sim for Linux $*")
	+kernel=$$(tests/guest/kernel $*) && release=$$(cat $$kernel/release) && \
		$(call kbuild,$$kernel/build,$(BUILD)/kernel/$$release)
