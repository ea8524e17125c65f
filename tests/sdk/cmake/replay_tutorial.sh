#!/usr/bin/env bash
# replay_tutorial.sh PAGE SDK SCRATCH
#
# Does what the page tells a reader to do, in one shell:
#   a `sh` block       is run. It must succeed, unless the output that the page shows says DIFFERS.
#   a `text` block     holds lines that the last `sh` block must have printed; "..." is any text.
#   a `cpp` block      replaces plugin.cpp.
set -u
page=$1
export SDK=$2
rm -rf "$3" && mkdir -p "$3" && cd "$3" || exit 1
log=$PWD/output.txt
unset OPDOCK_CONFIG
export XDG_CONFIG_HOME=/nonexistent OMP_WAIT_POLICY=passive

status=0 commands="" blocks=0
give_up() {
  printf '%s\n%s\nIt printed:\n' "$1" "$commands" && cat "$log"
  exit 1
}

run_block() {
  if ((status != 0)); then give_up "This failed with status $status:"; fi
  commands=$1
  ((++blocks))
  local command
  while IFS= read -r command && ((status == 0)); do
    eval "$command" </dev/null
    status=$?
  done <<<"$commands" >"$log" 2>&1
}

check_output() {
  local wanted pattern
  if [[ $1 == *DIFFERS* ]]; then
    if ((status != 1)); then give_up "This gave status $status, and not 1:"; fi
    status=0
  fi
  while IFS= read -r wanted; do
    pattern=$(sed 's/[][\.*^$]/\\&/g; s/\(\\\.\)\{3\}/.*/g' <<<"$wanted")
    grep -qx -e "$pattern" "$log" || give_up "There is no line '$wanted' after:"
  done <<<"${1%$'\n'}"
}

fence='```' language="" block=""
while IFS= read -r -u 3 line; do
  if [[ -z $language && $line == "$fence"?* ]]; then
    language=${line#"$fence"} block=""
  elif [[ $line == "$fence" ]]; then
    case $language in
      sh) run_block "$block" ;;
      text) check_output "$block" ;;
      cpp) printf %s "$block" >plugin.cpp ;;
    esac
    language=""
  else
    block+=$line$'\n'
  fi
done 3<"$page"
if ((status != 0)); then give_up "This failed with status $status:"; fi
echo "replayed $blocks blocks"
((blocks > 0))
