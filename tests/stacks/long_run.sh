#!/bin/sh
# In a long run, names are saved along the way, in time that the program leaves unused.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

has_line() { "$TALLY" report --json "$1" | json - '[.lines[] | select(.function == "warm")] | length > 0'; }

# has_idle_thread PID: some thread of its grandchildren has the policy SCHED_IDLE, which is 5.
has_idle_thread() {
    for worker in $(pgrep -P "$(pgrep -P "$1" -x symbolizer)"); do
        cut -d ' ' -f 41 /proc/"$worker"/task/*/stat | grep -qx 5 && return
    done
    return 1
}

"$TALLY" record -o calm -- sh -c "'$PROFILED' 100 shares; until [ -e go ]; do sleep 1; done" &
calm=$!
cpu=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status)
taskset -c "$cpu" "$TALLY" record -o busy -- "$PROFILED" 1 until stop &
busy=$!

# The end of the program takes over from the work in the background.
patience=90
wait_until has_idle_thread $busy
touch stop
wait $busy
check has_line busy
"$TALLY" report --json busy >report
check json report '.notes == []'

wait_until has_line calm
touch go
wait $calm
check has_line calm
finish
