#!/bin/sh
# This machine's own files, with known amounts.
# shellcheck source=../cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

[ -e /proc/self/io ] || skip "this kernel does not account for I/O"
count() { run "$TALLY" stat --json -o - "$@"; }
write='dd if=/dev/zero of=/dev/null bs=1000 count=50 status=none'

# The command and its children count; tally, which reads and writes meanwhile, does not.
count -e io:::wchar,io:::syscw sh -c "$write; $write"
check json out '[.events[].value] == [100000, 100] and all(.events[]; (.estimated or .machine_wide) | not)'
count -e io:::rchar,io:::syscr true
mv out alone
count -e io:::rchar,io:::syscr,io:::wchar,task-clock,net:::lo:rx:bytes,stealtime:::TOTAL true
check json out "[.events[:3][].value] == $(jq -c '[.events[].value] + [0]' alone)"
count -I 20 -e io:::wchar sh -c "$write; until [ -s out ]; do sleep 0.01; done; $write"
check [ "$(wc -l <out)" -ge 2 ]
check [ "$(jq -s 'map(.events[0].value) | add' out)" = 100000 ]
count --per-thread -e io:::wchar sh -c "$write; echo 123 >/dev/null"
check json out '[.events[].value] == [4, 50000]'
refuses "for this target" stat -a -e io:::wchar true

count -e stealtime:::TOTAL,stealtime:::CPU1 sleep 0.01 # one tick of the kernel
check json out 'all(.events[]; .value >= 0 and .unit == "us" and .machine_wide)'
count --per-core -e task-clock,net:::lo:rx:bytes true
check json out '[.events[] | select(.name != "task-clock").scope] == ["all"]'
refuses "did you mean net:::lo:rx:bytes?" stat -e net:::lo:rx:byets true
refuses "there are perf, io, sde, rapl" list --source nett

finish
