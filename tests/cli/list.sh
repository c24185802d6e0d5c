#!/bin/sh
# tally list.
. "$(dirname "$0")/common.sh"

run "$TALLY" list --json
check json out 'all(.events[]; .available) and any(.events[]; .name == "page-faults")'

# Available means that it can be counted.
events=$(jq -r '[.events[] | select(.kind != "tracepoint" and (.machine_wide | not)).name][:200] | join(",")' out)
run "$TALLY" stat --json -e "$events" true
check json err '.events != [] and all(.events[]; .value != null or (.reason | test("never scheduled|divides by")))'

run "$TALLY" list --json --all
check json out 'any(.events[]; .available | not) and all(.events[]; .available or (.reason | length > 20))'
check json out '[.events[] | select(.kind == "preset")] | length == 110'

run "$TALLY" list "WAITED for storage"
check has out major-faults
check lacks out minor-faults
run "$TALLY" list --json 'm*OR-faults'
check json out '[.events[].name] == ["minor-faults", "major-faults"]'
run "$TALLY" list PAPI_FNV
check has out "--all says why"
run "$TALLY" list --all PAPI_FNV
check has out "not available: "
run "$TALLY" list --json zzzzzz
check json out '.events == []'

run "$WITHOUT_PERF" 1 "$TALLY" list --json faults
check json out '[.events[].name] == ["page-faults", "minor-faults", "major-faults"]'

refuses "one pattern" list a b
finish
