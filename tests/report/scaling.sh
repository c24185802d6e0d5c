#!/bin/sh
# tally scaling, on recordings whose times are known.
. "$(dirname "$0")/common.sh"

# ranks FOLDER COUNT STEP...
ranks() {
    folder=$1 count=$2
    shift 2
    for rank in $(seq 0 $((count - 1))); do echo "$folder $rank/$count $*"; done
}
{
    for n in 1 2 4 8; do ranks "strong/$n" $n +main +setup 100 - +solve $((800 / n)) - -; done
    ranks again 2 +main +setup 100 - +solve 450 - -
    ranks weak-1 1 +solve 300 -
    ranks weak-4 4 +solve 300 - +exchange 100 -
    cat <<'END'
threads-1 0/1 +main 200 - thread=0 +work 200 -
threads-2 0/1 +main 100 - thread=0 +work 100 - thread=0 +work 100 -
serial-1 0/1 +read 100 - 400 +write 50 - thread=100 +solve 400 -
serial-2 0/1 +read 100 - 200 +write 50 - thread=100 +solve 200 - thread=100 +solve 200 -
rounds-2 0/1 +read 100 - 200 +write 50 - thread=100 +solve 100 - thread=100 +solve 100 - thread=200 +solve 100 - thread=200 +solve 100 -
hidden-1 0/1 +loop 400 - 100
hidden-4 0/1 +loop 100 - 100
END
} | recordings

scales() {
    run "$TALLY" scaling --json "$@"
    check exits 0
}

scales strong/8 strong/2 again strong/1 strong/4
check json out '[.scaling[] | [.size, .runs, .time, .speedup]] == [[1, 1, 0.9, 1], [2, 2, 0.5, 1.8], [4, 1, 0.3, 3], [8, 1, 0.2, 4.5]]'
check near '[.scaling[].efficiency] == [1, 0.9, 0.75, 0.5625] and (.scaling[1].spread | near(0.1))'
check json out '[.regions[] | select(.size == 4 and .kind == "region") | [.name, .efficiency, .lost_time]] ==
    [["setup", 0.25, 0.075], ["main", 0.75, 0], ["solve", 1, 0]]'
check json out '.stops_at == 4 and .bottleneck == "setup"'
run "$TALLY" scaling strong
check has out "The run stops scaling at size 4, where its efficiency is 75.0%."
check has out "in 'setup' itself: 100 ms, where perfect scaling would take 25.0 ms."
# The smallest run need not have one rank.
run "$TALLY" scaling --csv strong/4 strong/8
check grep -q '^8,8,1,0.2,,1.5,0.75,' out

scales --weak weak-1 weak-4
check json out '(.scaling[1] | [.efficiency, .speedup] == [0.75, 3]) and .bottleneck == "exchange"'

# A thread that only waits for the others does not add to the size.
scales threads-1 threads-2
check json out '[.scaling[].size] == [1, 2] and .stops_at == null and .bottleneck == null'
check json out '.regions[] | select(.name == "work") | .efficiency == 1'

# Serial regions on one thread, and parallel ones on others, which may be new in each round.
for second in serial-2 rounds-2; do
    scales serial-1 $second
    check json out '[.scaling[].size] == [1, 2] and .bottleneck == "read"'
    check json out '[.regions[] | select(.size == 2) | [.name, .time]] ==
        [["read", 0.1], ["write", 0.05], ["outside regions", 0], ["solve", 0.2]]'
done
run "$TALLY" diff serial-1 serial-2 --fail-above 5%
check exits 0

refuses "--sizes 1,2,4" scaling hidden-1 hidden-4
scales --sizes 1,4 hidden-1 hidden-4
check json out '.scaling[1].speedup == 2.5 and .bottleneck == "outside regions"'

papi_report papi-1 400
papi_report papi-2 250
scales --sizes 1,2 papi-1 papi-2
check json out '.scaling[1].time == null and .regions[1].speedup == 1.6 and .bottleneck == "solve"'

refuses "2 numbers for 1 run" scaling --sizes 1,2 strong
refuses "whole numbers from 1 up" scaling --sizes 1,0 hidden-1 hidden-4
refuses "name runs" scaling
finish
