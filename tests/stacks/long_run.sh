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

is_resting() { ! pgrep -P "$(pgrep -P "$1" -x symbolizer)"; }

# As with Java, the map of its generated code is there only when it ends.
"$TALLY" record -o calm -- "$PROFILED" 100 shares generated exec /bin/sh -c \
    'mv /tmp/perf-$$.map map; echo $$ >id; until [ -e go ]; do sleep 1; done; mv map /tmp/perf-$$.map' &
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
"$TALLY" report --json busy >busy.json
check json busy.json '.notes == []'

wait_until has_line calm
wait_until is_resting $calm
touch go
wait $calm
rm "/tmp/perf-$(cat id).map"
check has_line calm
"$TALLY" report --json calm >calm.json
check json calm.json "$(of py::solve total) > 0"
finish
