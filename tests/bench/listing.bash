# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Our listings beside those of Debian's iproute2.

# shellcheck source=bench.bash
. "${BASH_SOURCE[0]%/*}/bench.bash"

declare -A ours=()

# [formats=text] compare LABEL RECORDS RUNS WORDS...: a listing beside iproute2's, as text and JSON.
compare() {
	local label=$1 records=$2 runs=$3 row='%-30s %11s %9s %12s %8s\n' format theirs
	shift 3

	# shellcheck disable=SC2059 # it is a constant
	((${#ours[@]})) || printf "$row" listing 'iproute2 ms' 'ours ms' 'times faster' 'our MiB'
	[[ $(rdma "$@" | wc -l) == "$records" ]]
	for format in '' -j; do
		cost "$runs" $IPROUTE2 $format "$@"
		theirs=$micros
		cost $((runs + 1)) rdma $format "$@"
		ours[$label$format]=$micros
		# shellcheck disable=SC2059
		printf "$row" "$label $format" "$(ratio "$theirs" 1000)" \
			"$(ratio "$micros" 1000)" "$(ratio "$theirs" "$micros")" "$(ratio "$kib" 1024)"
		[[ ${formats:-} != text ]] || break
	done
}

# growth SMALL LARGE: of two labels that were compared.
growth() {
	echo "$2 cost $(ratio "${ours[$2]}" "${ours[$1]}") times $1"
}
