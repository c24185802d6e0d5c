#!/bin/sh
# Where perf is forbidden, a program is still profiled, and its system calls are not disturbed.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
wrapper="$WITHOUT_PERF 1"

# On a busy machine a thread is mostly found where it reads its clock, since the scheduler then
# notices that its turn is over. So the checks are of totals.
slack=40

profile -- "$BIN/profiled_static" 100 shares sleeping threads child
check near .cpu_time 900
check waits sleeping sleep 100
check has report 'stacks were polled'
check has report seccomp

if [ "$(uname -m)" = x86_64 ]; then
    check takes_in_all hot 300
    check takes_in_all warm 200
    check takes_in_all in_thread 200
    check takes_in_all in_child 100
    check has_stack '^_start;.*;main;shares;hot '

    profile -- "$PROFILED" 150 load "$BIN/../lib/libplugin_one.so" load "$BIN/../lib/libplugin_two.so" \
        exec "$BIN/profiled_static" 150 sort
    check takes_in_all in_plugin_one 150
    check takes_in_all in_plugin_two 150
    check takes_in_all in_comparison 150

    profile -- "$BIN/undisturbed" 400
    check has_stack ';read_devices;'
    check has_stack ';send_through_socket;'
    check has report 'threads that call recvmmsg'
else
    check has report 'stacks only where they wait'
    profile -- "$BIN/undisturbed" 100
fi
check [ ! -s out ]

wrapper=
profile -F 5000 -- "$BIN/undisturbed" 50
check [ ! -s out ]

run "$WITHOUT_PERF" 1 "$TALLY" record -o new --sample page-faults -- true
check exits 125
check has err 'cannot sample page-faults'
finish
