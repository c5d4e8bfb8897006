# SPDX-License-Identifier: GPL-2.0-only
#
# The kernel's NFS, iSER and SRP, clients and servers, on both link types of rdma_sim.

load ../guest/helpers
load links

SIZE=$((4 << 20))
LIO=/sys/kernel/config/target
STORE=$LIO/core/fileio_0/disk
IQN=iqn.2003-01.test.example:disk
PROTOCOLS=(rpcrdma ib_isert ib_iser ib_srpt ib_srp)

setup_file() {
	modprobe -a nfsd nfsv4 target_core_file sd_mod "${PROTOCOLS[@]}"
	[[ -d $LIO ]] || mount -t configfs configfs /sys/kernel/config
	add_links
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	clear_nfs
	clear_iser
	clear_srp
	clear_lio
	stop_background
}

teardown_file() {
	clear_links
	# Or they would make objects on the devices of later files.
	rmmod "${PROTOCOLS[@]}"
}

# moves_data FAR NEAR CLIENT_DEV: FAR is the client's name for the server's file NEAR. Each direction
# has its own data and passes by the client's cache.
moves_data() {
	head -c $SIZE /dev/urandom >written
	count_anew
	dd if=written of="$1" bs=1M oflag=direct conv=notrunc status=none
	cmp written "$2"
	carried "$3" "$SERVER" $SIZE

	head -c $SIZE /dev/urandom 1<>"$2"
	count_anew
	dd if="$1" of=fetched bs=1M iflag=direct status=none
	cmp fetched "$2"
	carried "$SERVER" "$3" $SIZE
}

# The kernel refuses every client unless mountd reads its questions.
mountd_listens() {
	[[ $(readlink "/proc/$1/fd"/*) == */nfsd.fh/channel* ]]
}

nfs() {
	mkdir exported mounted
	mount -t tmpfs tmpfs exported
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -i -o rw,fsid=0,insecure,no_root_squash "${ADDRESS%.*}.0/24:$PWD/exported"
	background mountd.log rpc.mountd --foreground -N 2 -N 3
	await mountd_listens $!
	rpc.nfsd -N 3 --rdma=20049 1
	# No client has anything to reclaim.
	echo Y >/proc/fs/nfsd/v4_end_grace
	"${ON_CLIENT[@]}" mount -t nfs -o vers=4.2,proto=rdma,port=20049,soft,retry=0 "$ADDRESS:/" mounted
	assert_regex "$(findmnt -no OPTIONS mounted)" 'vers=4\.2,.*proto=rdma'
	moves_data mounted/file exported/file "$CLIENT"
}

clear_nfs() {
	[[ -d exported ]] || return 0
	! mountpoint -q mounted || umount mounted
	rpc.nfsd 0
	exportfs -au
	stop_background
	umount /proc/fs/nfsd exported
}

# add_lun TPG: offer the file "disk" in this portal group of LIO.
add_lun() {
	truncate -s $SIZE disk
	mkdir -p $STORE "$1/lun/lun_0"
	echo "fd_dev_name=$PWD/disk,fd_dev_size=$SIZE" >$STORE/control
	echo 1 >$STORE/enable
	ln -s $STORE "$1/lun/lun_0/disk"
}

clear_lio() {
	local path

	for path in "$LIO"/*/*/tpgt_1/{acls/*/lun_0,lun/lun_0}/disk; do
		[[ ! -L $path ]] || rm "$path"
	done
	for path in "$LIO"/*/*/tpgt_1/{acls/*/lun_0,acls/*,np/*,lun/lun_0,} "$LIO"/{iscsi/iqn.*,srpt/0x*,iscsi,srpt} \
		$STORE ${STORE%/*}; do
		[[ ! -d $path ]] || rmdir "$path"
	done
}

# Sets $DISK to the block device of LIO's file.
has_disk() {
	local vendor

	vendor=$(grep -lsx 'LIO-ORG *' /sys/block/sd*/device/vendor) || return
	DISK=${vendor%/device/vendor}
	DISK=/dev/${DISK##*/}
	dd if="$DISK" count=0 status=none 2>/dev/null
}

iscsid_listens() {
	grep -q @ISCSIADM_ABSTRACT_NAMESPACE /proc/net/unix
}

# Both ends of iSER keep to the first network namespace, so the server's device talks to itself.
iser() {
	local group=$LIO/iscsi/$IQN/tpgt_1

	add_lun $group
	mkdir "$group/np/$ADDRESS:3260"
	echo 1 >"$group/np/$ADDRESS:3260/iser"
	echo 0 | tee $group/attrib/{authentication,demo_mode_write_protect} >/dev/null
	echo 1 | tee $group/{attrib/generate_node_acls,enable} >/dev/null

	mkdir -p /run/lock
	echo "InitiatorName=${IQN%:*}:client" >initiator
	background iscsid.log iscsid --foreground --initiatorname "$PWD/initiator"
	await iscsid_listens
	iscsiadm -m node -T $IQN -p "$ADDRESS" -I iser -o new
	iscsiadm -m node -T $IQN --login
	await has_disk
	moves_data "$DISK" disk "$SERVER"
}

clear_iser() {
	[[ -e initiator ]] || return 0
	! compgen -G '/sys/class/iscsi_session/*' || iscsiadm -m node -T $IQN --logout
	iscsiadm -m node -T $IQN -o delete
}

# hex DEV FILE: a GUID or GID of sysfs without its colons.
hex() {
	tr -d : <"/sys/class/infiniband/$1/$2"
}

# srp ROUTE: the options that lead the client's port to the server's.
srp() {
	local guid group initiator=0123456789abcdef

	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	group=$LIO/srpt/0x$(hex "$SERVER" ports/1/gids/0)/tpgt_1
	add_lun "$group"
	mkdir -p "$group/acls/0x$initiator$(hex "$CLIENT" ports/1/gids/0 | cut -c17-)/lun_0"
	ln -s "$group/lun/lun_0" "$(echo "$group"/acls/*/lun_0)/disk"
	echo 1 >"$group/enable"
	echo "id_ext=${guid#0x},ioc_guid=${guid#0x},initiator_ext=$initiator,$1" |
		"${ON_CLIENT[@]}" tee "/sys/class/infiniband_srp/srp-$CLIENT-1/add_target"
	await has_disk
	moves_data "$DISK" disk "$CLIENT"
}

has_no_srp_host() {
	! grep -qsx ib_srp /sys/class/scsi_host/*/proc_name
}

clear_srp() {
	local path

	for path in /sys/class/srp_remote_ports/*/delete; do
		[[ ! -e $path ]] || echo 1 >"$path"
	done
	await has_no_srp_host
	[[ ! -d $LIO/srpt ]] || echo 0 >$LIO/srpt/discovery_auth/rdma_cm_port
}

@test "NFS 4.2 writes and reads a file over RoCE" {
	over roce
	nfs
}

@test "NFS 4.2 writes and reads a file over InfiniBand" {
	over infiniband
	nfs
}

@test "iSER writes and reads a disk over RoCE" {
	over roce
	iser
}

@test "iSER writes and reads a disk over InfiniBand" {
	over infiniband
	iser
}

@test "SRP writes and reads a disk over RoCE" {
	over roce
	mkdir $LIO/srpt
	echo 5555 >$LIO/srpt/discovery_auth/rdma_cm_port
	srp "dest=$ADDRESS:5555"
}

@test "SRP writes and reads a disk over InfiniBand, without IP" {
	local service

	over infiniband
	service=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	srp "dgid=$(hex "$SERVER" ports/1/gids/0),pkey=ffff,service_id=${service#0x}"
}
