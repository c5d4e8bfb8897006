# SPDX-License-Identifier: GPL-2.0-only
#
# With --define 'prebuilt FILE', the package takes that static command and compiles
# nothing. It then has no scriptlets either, so that it needs no other package.

%if %{defined prebuilt}
%global debug_package %{nil}
%global _build_id_links none
# The file needs no loader, whatever rpm makes of its hash table.
%global __requires_exclude ^rtld
%endif
%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}

Name:           rdma-tools
Version:        0.1.0
Release:        1%{?dist}
Summary:        RDMA management and diagnostics
License:        GPL-2.0-only
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  make
%if %{undefined prebuilt}
BuildRequires:  bpftool
BuildRequires:  clang
BuildRequires:  gcc
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libbpf) >= 1.0
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.71
BuildRequires:  pkgconfig(libmnl)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  systemd-rpm-macros
# These are opened with dlopen(), where rpm cannot see them.
Requires:       libibverbs%{?_isa}
Requires:       libmicrohttpd%{?_isa}
%endif

%description
Shows and changes the kernel's RDMA devices, their ports, objects and counters.
It also says who holds what, checks a host, exports metrics to Prometheus and
traces latency with eBPF.

It accepts the command lines of iproute's rdma. That package owns the name, so
here the command is rdma-tools.

%package -n rdma-sim-dkms
Summary:        Simulated RDMA device with per-QP counters (DKMS)
BuildArch:      noarch
Requires:       dkms
Requires(post): dkms
Requires(preun): dkms
Recommends:     libibverbs
Recommends:     %{name}

%description -n rdma-sim-dkms
rdma_sim is a RoCE v2 or InfiniBand device for trying and testing RDMA software
without hardware. Programs use it through the stock rxe provider of libibverbs.

This package has the source of the module, and of a sample peer memory client,
which DKMS builds for each installed kernel. The manual page is in rdma-tools.

%prep
%setup -q

%build
%if %{undefined prebuilt}
%set_build_flags
%make_build
%endif

%install
%make_install install-dkms %{?prebuilt:PROGRAM=%{prebuilt}} PREFIX=%{_prefix} \
    BINDIR=%{_bindir} MANDIR=%{_mandir} DOCDIR=%{_datadir}/doc/%{name} UNITDIR=%{_unitdir}

# Take no name that iproute has, or may have later.
cd %{buildroot}
for file in .%{_bindir}/rdma .%{_mandir}/man8/* .%{_datadir}/bash-completion/completions/rdma \
    .%{_datadir}/zsh/site-functions/_rdma; do
    mv "$file" "$(echo "$file" | sed 's/rdma/%{name}/')"
done
sed -Ei 's/\brdma((\\-[a-z]+)* \(8\))/rdma\\-tools\1/g; s/^rdma((\\-[a-z]+)* \\- )/rdma\\-tools\1/' \
    .%{_mandir}/man?/*
sed -Ei 's/^(complete .*|#compdef) rdma$/\1 %{name}/' \
    .%{_datadir}/bash-completion/completions/* .%{_datadir}/zsh/site-functions/*
sed -Ei 's|^ExecStart=rdma|ExecStart=%{_bindir}/%{name}|; s/man:rdma/man:%{name}/' .%{_unitdir}/*

%if %{undefined prebuilt}
%post
%systemd_post rdma-export.service rdma-watch.service

%preun
%systemd_preun rdma-export.service rdma-watch.service

%postun
%systemd_postun_with_restart rdma-export.service rdma-watch.service
%endif

%post -n rdma-sim-dkms
# A kernel without headers must not fail the installation; dkms says what it lacks.
dkms add rdma_sim/%{version} --rpm_safe_upgrade || :
dkms install rdma_sim/%{version} || :

%preun -n rdma-sim-dkms
dkms remove rdma_sim/%{version} --all --rpm_safe_upgrade || :

%files
%license COPYING
%{_bindir}/%{name}
%{_datadir}/bash-completion/
%{_datadir}/doc/%{name}/
%{_datadir}/zsh/
%{_mandir}/man4/rdma_sim.4*
%{_mandir}/man5/rdma-snapshot.5*
%{_mandir}/man7/rdma-drivers.7*
%{_mandir}/man8/%{name}*.8*
%{_unitdir}/rdma-export.service
%{_unitdir}/rdma-watch.service

%files -n rdma-sim-dkms
%license COPYING
%{_usrsrc}/rdma_sim-%{version}/

%changelog
* Fri Dec 25 2026 rdma-tools maintainers <maintainers@rdma-tools.invalid> - 0.1.0-1
- Initial release.
