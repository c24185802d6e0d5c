#!/bin/sh
# Stacks and their names survive however a run begins and ends.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

has_function() { "$TALLY" report --json r | json - "$(of "$1" self) > 0"; }
has_samples() { "$TALLY" report --json r | json - '.samples > 20'; }

# Attaching sees the threads and children that begin later, and ends with the process.
"$PROFILED" 100 create started until go threads child sleeping &
program=$!
wait_until [ -e started ]
"$TALLY" record -o r -p $program &
recorder=$!
wait_until has_samples
touch go
wait $recorder
check [ $? = 0 ]
read_profile
slack=25
check takes in_thread 200
check takes in_child 100
check waits sleeping sleep 100
check has_stack '^_start;.*;main;until;warm '
check json report ".command == \"profiled (process $program)\""

# Ctrl-C ends the recording, and leaves the process alone. So it does without perf.
for wrapper in "" "$WITHOUT_PERF 1"; do
    rm -rf r go started
    "$PROFILED" 1 create started until go &
    program=$!
    wait_until [ -e started ]
    $wrapper "$TALLY" record -o r -p $program &
    recorder=$!
    wait_until has_samples
    kill -TERM $recorder
    wait $recorder
    check [ $? = 0 ]
    check has_function warm
    check grep -q 'TracerPid:.0$' /proc/$program/status
    touch go
    wait $program
    check [ $? = 0 ]
done
wrapper=
refuses 'no running process' record -o new -p $program
refuses 'takes no command' record -o new -p 1 -- true

# The names come even if tally is killed.
rm -rf r go
"$TALLY" record -o r -- "$PROFILED" 1 until go &
recorder=$!
wait_until has_samples
kill -KILL $recorder
wait_until has_function warm
touch go

# A job that was suspended has a note. The sleep is the length of that.
rm -rf r go
"$TALLY" record -o r -- "$PROFILED" 1 until go &
recorder=$!
wait_until has_samples
kill -STOP $recorder
sleep 1.3
kill -CONT $recorder
touch go
wait $recorder
read_profile
check has report 'as when a job is suspended'

record -- sh -c "'$PROFILED' 20 shares; kill -KILL \$\$"
check exits 137
check has_function hot

# Each sample knows its region, and the region's own count stays exact.
record -F 5000 -- "$STEPS" +outer faults=1000 loop=20000000 -outer
reports r
check faults outer 1000
check json out '[.region_functions[] | select(.region == "outer")] | length > 0'

# A launcher inside: the ranks are told apart, though they mark no regions.
profile -- sh -c "export OMPI_COMM_WORLD_SIZE=2; OMPI_COMM_WORLD_RANK=0 '$PROFILED' 20 shares
                  OMPI_COMM_WORLD_RANK=1 '$PROFILED' 50 shares"
check json report '.rank_count == 2'
check near '.functions_by_rank[] | select(.name == "hot" and .rank == 1) | .self' 150
finish
