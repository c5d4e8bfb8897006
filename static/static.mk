# SPDX-License-Identifier: GPL-2.0-only
#
# The command's usual objects, linked into one file with the stand-ins of this folder.

STATIC ?= $(BUILD)/static
STATIC_SOURCES := $(wildcard static/*.c)
WRAPPED_CALLS := dlopen dlsym dlerror getpwuid setlocale

# What the libraries refer to and the command never reaches: libnl's look-ups of names, and TLS.
MHD_ARCHIVE = $(shell $(PKG_CONFIG) --variable=libdir libmicrohttpd)/libmicrohttpd.a
UNREACHED_CALLS = getaddrinfo getprotobyname getprotobynumber $(filter-out gnutls_global_%, \
	$(sort $(filter gnutls_%,$(shell nm --quiet --undefined-only $(MHD_ARCHIVE)))))

# verbs_provider_all draws in each of libibverbs's providers.
STATIC_LDFLAGS = -static-pie -Wl,--fatal-warnings,--undefined=verbs_provider_all \
	$(WRAPPED_CALLS:%=-Wl,--wrap=%) \
	$(foreach name,$(UNREACHED_CALLS),-Wl,--wrap=$(name),--defsym=__wrap_$(name)=abort)
STATIC_LDLIBS = $(MHD_ARCHIVE) $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES) libibverbs) -lresolv

$(STATIC)/rdma: $(call objects,$(CMD_SOURCES) $(STATIC_SOURCES)) $(BUILD)/librdmatool.a static/static.mk
	$(call say,LINK)
	mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(STATIC_LDFLAGS) -o $@ $(filter %.o %.a,$^) $(STATIC_LDLIBS)

# $(call unpack,SUITE:ARCH,PACKAGES): into the folder $@.new
unpack = $(RM) -r $@.new && mkdir -p $@.new && \
	(cd $@.new && $(CURDIR)/tests/guest/debian $(1) apt-get download -qq $(2) && \
	for deb in *.deb; do dpkg-deb -x $$deb . && rm $$deb || exit; done)

# Debian 12 has no libmnl.a, so it comes from Debian 13.
$(BUILD)/libmnl-%:
	$(call say,FETCH)
	$(call unpack,trixie:$*,libmnl-dev)
	mv $@.new/usr/lib/*/libmnl.a $@.new
	$(RM) -r $@.new/usr
	mv $@.new $@

.PHONY: static arm64
HOST_LIBMNL = $(BUILD)/libmnl-$(shell dpkg --print-architecture)
# A second make, so that no compiler starts before its packages are there.
static: setup-build
	$(MAKE) $(HOST_LIBMNL)
	$(MAKE) $(JOBS) LDFLAGS='$(LDFLAGS) -L$(HOST_LIBMNL)' $(STATIC)/rdma

# From the host's own suite, to match the cross compiler's libc. GnuTLS is left out.
SYSROOT = $(abspath $(BUILD))/arm64/sysroot
SYSROOT_PACKAGES := libbpf-dev libelf-dev libibverbs-dev libjson-c-dev libmicrohttpd-dev libmnl-dev \
	libncurses-dev libnl-3-dev libnl-route-3-dev libzstd-dev zlib1g-dev
$(SYSROOT):
	$(call say,FETCH,$(BUILD)/arm64/sysroot)
	$(call unpack,$$(. /etc/os-release && echo $$VERSION_CODENAME):arm64,$(SYSROOT_PACKAGES))
	sed -i '/^Requires.private/d' $@.new/usr/lib/*/pkgconfig/libmicrohttpd.pc
	mv $@.new $@

arm64: setup-cross
	$(MAKE) $(SYSROOT) $(BUILD)/libmnl-arm64
	PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) $(JOBS) BUILD=$(BUILD)/arm64/work STATIC=$(BUILD)/arm64 \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		LDFLAGS='$(LDFLAGS) -L$(BUILD)/libmnl-arm64 -L$(SYSROOT)/lib/aarch64-linux-gnu' \
		$(BUILD)/arm64/rdma

# For tests/lint.mk, which lists the other sources.
lint-tidy: lint-static
.PHONY: lint-static
lint-static: lint-warnings
	$(MAKE) BUILD=$(LINT) WERROR=1 say= $(STATIC_SOURCES:%.c=$(LINT)/tidy/%)
