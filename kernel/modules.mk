# SPDX-License-Identifier: GPL-2.0-only
#
# Builds kernel/ against each test kernel. Kbuild writes beside its sources, so
# it is pointed at a tree of links to them.

# The driver is not built for 5.10 and arm64. nobtf and vendor have 6.12's release, and
# so its folder; vendor refuses those modules.
DRIVER_KERNELS = $(sort $(filter-out 5.10 vendor arm64,$(KERNELS:nobtf=6.12)))

# $(call kbuild,HEADERS,FOLDER,ARGUMENTS)
kbuild = mkdir -p $(2) && find $(2) -xtype l -delete && cp -rsf $(abspath kernel)/. $(2) && \
	env -u CFLAGS -u LDFLAGS -u CPPFLAGS \
	$(MAKE) $(if $(V),,-s) MAKEOVERRIDES= -C $(1) M=$(abspath $(2)) $(3) modules

.PHONY: modules
modules: $(DRIVER_KERNELS:%=modules-%)

modules-%: setup-guest
	$(call say,KBUILD,"rdma_sim for Linux $*")
	+headers=$$(tests/guest/headers $*) && release=$$(cat $${headers%/*}/release) && \
		$(call kbuild,$$headers,$(BUILD)/kernel/$$release)
