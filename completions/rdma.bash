# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# bash completion for rdma(8). The command itself says what may come next. Its
# answers include device names, so they are quoted and never expanded.

# Split $1 into the caller's words, without quotes, and leave an open one in quote.
# COMP_WORDS will not do: it keeps quotes, and breaks words at ":" and "=".
_rdma_split() {
	local word='' started='' char i

	words=() quote=''
	for ((i = 0; i < ${#1}; i++)); do
		char=${1:i:1}
		if [[ $char == "$quote" ]]; then
			quote=''
		elif [[ $char == \\ && (-z $quote || $quote${1:i+1:1} == \"[\\\"\$\`]) ]]; then
			word+=${1:(++i):1}
		elif [[ -z $quote && $char == [\'\"] ]]; then
			quote=$char
		elif [[ -z $quote && $char == [[:space:]] ]]; then
			[[ -z $started ]] || words+=("$word")
			word='' started=''
			continue
		else
			word+=$char
		fi
		started=yes
	done
	words+=("$word")
}

# Offer $1, written so that it means itself after the open quote.
_rdma_offer() {
	local text=$1 char

	case $quote in
	\') text=${text//\'/"'\\''"} ;;
	\")
		for char in \\ \" \$ \`; do
			text=${text//"$char"/"\\$char"}
		done
		text=${text//!/'"\!"'}
		;;
	*)
		[[ -z $text ]] || printf -v text %q "$text"
		text=${text//\\,/,}
		;;
	esac
	COMPREPLY+=("$text")
}

_rdma() {
	local line=${COMP_LINE:0:COMP_POINT} words quote answers answer

	COMPREPLY=()
	_rdma_split "$line"
	if [[ ${words[-2]} =~ ^(-[djproft]*[bS]|--?b(a|at|atc|atch)?|(--?)?snapshot|against|since)$ ||
		${words[-1]} =~ ^--(batch|snapshot)= || " ${words[*]::${#words[@]}-1} " == *' diff '* ]]; then
		compopt -o default
		return
	fi
	mapfile -t answers < <("${words[0]/#\~\//"$HOME"/}" --complete "${words[@]:1}" 2>/dev/null)

	# Readline replaces only $2, which may be just the end of the word.
	_rdma_split "${line%"$2"}"
	for answer in "${answers[@]}"; do
		_rdma_offer "${answer#"${words[-1]}"}"
	done
}

complete -F _rdma rdma
