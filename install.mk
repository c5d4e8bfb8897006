# SPDX-License-Identifier: GPL-2.0-only

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/rdma-tools
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
UNITDIR ?= $(PREFIX)/lib/systemd/system
# DKMS looks nowhere else, whatever the prefix.
DKMSDIR ?= /usr/src/rdma_sim-$(VERSION)
INSTALL ?= install
PROGRAM ?= $(BUILD)/rdma

# $(call each_file,ACTION): ACTION is called with a mode, a file and its installed name.
define each_file
$(call $(1),755,$(PROGRAM),$(BINDIR)/rdma)
$(call $(1),644,completions/rdma.bash,$(BASHDIR)/rdma)
$(call each_into,$(1),completions/_rdma,$(ZSHDIR))
$(call each_into,$(1),man/*.8,$(MANDIR)/man8)
$(call each_into,$(1),man/*.7,$(MANDIR)/man7)
$(call each_into,$(1),man/*.5,$(MANDIR)/man5)
$(call each_into,$(1),man/*.4,$(MANDIR)/man4)
$(call each_into,$(1),contrib/*.service,$(UNITDIR))
$(call each_into,$(1),README.md,$(DOCDIR))
$(call each_into,$(1),docs/*,$(DOCDIR)/docs)
$(call each_into,$(1),$(addprefix contrib/,alerts.yml daemonset.yaml dashboard.json),$(DOCDIR)/contrib)
$(call each_into,$(1),contrib/slurm/*,$(DOCDIR)/contrib/slurm)
$(call each_into,$(1),contrib/node-problem-detector/*,$(DOCDIR)/contrib/node-problem-detector)
endef

each_dkms_file = $(call $(1),644,$(BUILD)/dkms.conf,$(DKMSDIR)/dkms.conf) && \
	for file in kernel/Kbuild kernel/*.[ch] kernel/*/*.[ch]; do \
		$(call $(1),644,$$file,$(DKMSDIR)/$${file$(HASH)kernel/}) || exit; done

# $(call each_into,ACTION,PATTERNS,FOLDER)
each_into = for file in $(2); do $(call $(1),644,$$file,$(3)/$${file$(HASH)$(HASH)*/}) || exit; done

copy_file = $(INSTALL) -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = $(RM) "$(DESTDIR)$(3)"
remove_folder = [ ! -d "$(DESTDIR)$(1)" ] || find "$(DESTDIR)$(1)" -type d -empty -delete

.PHONY: install uninstall install-dkms uninstall-dkms deb rpm
install: $(PROGRAM)
	$(call say,INSTALL,"$(DESTDIR)$(BINDIR)/rdma")
	$(call each_file,copy_file)

uninstall:
	$(call each_file,remove_file)
	$(call remove_folder,$(DOCDIR))

install-dkms: $(BUILD)/dkms.conf
	$(call say,INSTALL,"$(DESTDIR)$(DKMSDIR)")
	$(call each_dkms_file,copy_file)

uninstall-dkms:
	$(call each_dkms_file,remove_file)
	$(call remove_folder,$(DKMSDIR))

$(BUILD)/dkms.conf: kernel/dkms.conf.in Makefile
	mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# dpkg-buildpackage builds in place and writes to the folder above, so it gets a
# copy. Our variables would override those of debian/rules.
DEB_SOURCE = $(BUILD)/deb/rdma-tools-$(VERSION)
DEB_BUILD_PROFILES ?= nocheck
deb: setup-deb
	$(call say,DEB,$(BUILD)/deb)
	$(RM) -r $(BUILD)/deb
	mkdir -p $(DEB_SOURCE)
	cp -a --parents $(FILES) $(DEB_SOURCE)
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD \
		dpkg-buildpackage --no-sign --build-profiles='$(DEB_BUILD_PROFILES)' >../log 2>&1 || \
		{ cat ../log; false; }
	ls $(BUILD)/deb/*.deb

# Debian's shared libraries would not suit an RPM host, so the package gets the static file.
RPM_TOP = $(abspath $(BUILD))/rpm
rpmbuild = env -u MAKEFLAGS -u MAKELEVEL -u BUILD rpmbuild --nodeps $(1) rpm/rdma-tools.spec \
	$(foreach name,_topdir _sourcedir _rpmdir _srcrpmdir _tmppath _dbpath,--define '$(name) $(RPM_TOP)') \
	--define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
	>>$(RPM_TOP)/log 2>&1 || { cat $(RPM_TOP)/log; false; }
rpm: setup-rpm static
	$(call say,RPM,$(BUILD)/rpm)
	$(RM) -r $(RPM_TOP)
	mkdir -p $(RPM_TOP)
	tar -czf $(RPM_TOP)/rdma-tools-$(VERSION).tar.gz --transform 's|^|rdma-tools-$(VERSION)/|S' \
		--owner 0 --group 0 $(FILES)
	$(call rpmbuild,-bs)
	$(call rpmbuild,-bb --define 'prebuilt $(abspath $(STATIC))/rdma')
	ls $(BUILD)/rpm/*.rpm

# What tests/packages needs besides the Debian packages.
.PHONY: other-packages
other-packages: setup-packages
	$(MAKE) rpm arm64
test-packages: other-packages
