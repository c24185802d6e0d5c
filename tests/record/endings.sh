#!/bin/sh
# Every region that has ended is in the recording, whatever becomes of the program, of tally and of
# the file. And the program comes to no harm.
. "$(dirname "$0")/common.sh"

has_calls() { "$TALLY" report --json r >out 2>err; region "$1" ".calls == $2"; }

# record_until_awaited ARGUMENT...: in the background, until the program waits for the file "go".
record_until_awaited() {
    rm -rf r go go.reached status
    "$TALLY" record -o r "$@" >out 2>log &
    tally=$!
    wait_until [ -e go.reached ]
}
saver() { pgrep -P "$tally" -x saver; }

# ---- The program is killed ----

for end in kill:137 crash:139; do
    record -e page-faults "$STEPS" +main many=5000 "${end%:*}"
    check exits "${end#*:}"
    reports r
    check region many '.calls == 5000'
    check json out ".findings[0] | contains(\"status ${end#*:}\")"
done

# So is tally, with the whole group.
rm -rf r
run setsid -w "$TALLY" record -o r "$STEPS" +main many=5000 kill-all
wait_until has_calls many 5000
check json out '.complete == false'
check has err "rank-00000.tally has no end"
check json out 'all(.totals[]; .value == null)'

# Killed at any moment, a file is not damaged. Nor is one that is still being written.
is_large() { [ "$(wc -c <r/rank-00000.tally)" -gt 200000 ]; }
for victim in steps steps steps saver saver saver; do
    record_until_awaited -e duration_time "$STEPS" +first -first await=go many=100000000
    touch go
    wait_until is_large
    pkill -KILL -P "$tally" -x $victim
    run "$TALLY" report --json r
    check region first '.calls == 1'
    pkill -KILL -P "$tally" -x steps
    wait
    reports r
    check json out '.complete and all(.regions[]; .unfinished <= 1)'
    check [ ! -s err ]
done

# ---- The program goes on without tally ----

for end in nap=0 kill; do
    record_until_awaited "$STEPS" +outer many=3000 await=go many=30 -outer $end
    program=$(pgrep -P "$tally" -x steps)
    saver=$(saver)
    kill -KILL "$tally"
    wait_until has_ended "$saver"
    touch go
    wait_until has_ended "$program"
    check has_calls many 3030
    check region outer '.calls == 1'
    check json out '.complete == false'
done

# Its children outlive it, and one of them cannot reach the buffers.
rm -f go go.reached
record sh -c "('$STEPS' +early -early await=go +early -early; env -u TALLY_RECORDING_BUFFERS '$STEPS' many=3000 threads=3; : >late)"' &
    until [ -e go.reached ]; do sleep 0.02; done'
touch go
wait_until [ -e late ]
check has_calls many 3000
check region early '.calls == 2'
check region thread '.calls == 3'

# One that is too busy to save each region says so, unless it gets to its exit.
for end in nap=0:true kill:false; do
    rm -f go go.reached late
    record -e duration_time sh -c "('$STEPS' await=go many=300000 ${end%:*}; : >late) &"
    touch go
    wait_until [ -e late ]
    run "$TALLY" report --json r
    check json out ".complete == ${end#*:} and .complete == (.regions[0].calls == 300000 and ${end#*:})"
done
check has err "has not saved its last regions"

# A thread that can get at neither the buffers nor the file is not held up. The limit has room
# for the shared state, and not for a buffer beside it.
rm -rf r
run sh -c "ulimit -f 1536; exec '$TALLY' record -o r sh -c \"mv r moved; '$STEPS' many=30000; echo status \\\$?\""
check has out "status 0"
check has err "can reach neither"
rm -r moved

# A saver that is stopped holds nothing up.
record_until_awaited -e page-faults "$STEPS" +a -a await=go many=30000
wait_until has_calls a 1
kill -STOP "$(saver)"
touch go
wait "$tally"
check has_calls many 30000

# ---- The file is taken away ----

for action in ': >r/rank-00000.tally' 'truncate -s 2000 r/rank-00000.tally' 'rm -r r'; do
    # An emptied file gets a header again, unless a save was under way. So none is due here.
    case $action in :*) set -- -F 0 -I 60000 ;; *) set -- ;; esac
    record_until_awaited "$@" sh -c "'$STEPS' many=3000 await=go many=30000; echo \$? >status"
    wait_until has_calls many 3000
    sh -c "$action"
    touch go
    wait "$tally"
    check [ $? = 125 ]
    check has status 0
    check grep -E "recording stopped after .* the file was (truncated|removed)" log
    [ -d r ] || continue
    run "$TALLY" report --json r
    check json out '.complete == false'
    check has err "the file was truncated"
done

# Another file's content is left alone.
record_until_awaited "$STEPS" many=3000 await=go many=3000
wait_until has_calls many 3000
echo precious >r/rank-00000.tally
touch go
wait "$tally"
check [ "$(tr -d '\0' <r/rank-00000.tally | head -c 8)" = precious ]

# A limit on size stands in for a full disk. It also leaves no room for shared buffers.
rm -rf r
run sh -c "ulimit -f 256; exec '$TALLY' record -o r -e page-faults,minor-faults,major-faults,task-clock '$STEPS' many=9000 +late -late"
check exits 125
check has err "recording stopped after"
run "$TALLY" report --json r
check exits 1
check has err "rank-00000.tally: recording stopped"
check region many '.calls > 3000 and .calls < 9000'

# Other file systems give other meanings to the flag that Btrfs needs.
rm -rf r
run strace -f -o calls -e trace=ioctl -E ASAN_OPTIONS=detect_leaks=0 "$TALLY" record -o r true
check exits 0
check [ "$(grep -c FS_IOC_SETFLAGS calls)" = "$(stat -f -c %T . | grep -c btrfs)" ]
finish
