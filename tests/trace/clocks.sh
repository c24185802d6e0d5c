#!/bin/sh
# No message arrives before it leaves, whatever the ranks' clocks did.
. "$(dirname "$0")/common.sh"

# random_run SEED FAULT [RANKS]: writes a file for each rank into the folder run. A message's size is its
# true latency in ns, and each of its ends has a push to the scheduler at the same time. FAULT is
#   none
#   offset   ranks leave their barrier up to 5 ms apart
#   drift    and their clocks are up to 200 in a million fast or slow
#   jump     or else their clocks now and then jump 3 ms ahead
random_run() {
    rm -rf run
    mkdir run
    ranks=${3:-$((2 + $1 % 5))}
    messages=$((ranks * 60))
    awk -v seed="$1" -v fault="$2" -v ranks="$ranks" -v messages=$messages '
        function record(rank, time, text) {
            if (fault == "jump" && rand() < 0.03) offset[rank] += 3e6
            time += offset[rank] + time * drift[rank]
            printf "%.0f %s\n%.0f 5104 %d 0 99\n", time, text, time, ++job >("events" rank)
        }
        BEGIN {
            srand(seed)
            for (rank = 0; rank < ranks; rank++) {
                if (fault != "none") offset[rank] = 5e6 * rand()
                if (fault == "drift") drift[rank] = 4e-4 * (rand() - 0.5)
                printf "" >("events" rank)
            }
            for (tag = 1; tag <= messages; tag++) {
                from = int(rand() * ranks)
                to = (from + 1 + int(rand() * (seed % 2 ? 1 : ranks - 1))) % ranks
                if (ranks > 6) to = (from + (rand() < 0.5 ? 1 : ranks - 1)) % ranks
                latency = int(2000 + 50000 * rand() * rand())
                record(from, now += 2e10 / messages * rand(), "5205 0x100 " to " " tag " " latency " -1 0x1000 0 101")
                record(to, now += latency, "521b " from " " tag " -1 101 0x1000")
            }
        }'
    for rank in $(seq 0 $((ranks - 1))); do
        { mpi_opening 0 "$rank" "$ranks" && cat "events$rank" && closing 30000000000; } | trace "run/prof_file_$rank"
    done
}

converts_quickly() {
    run "$TALLY" convert -o o --only paje,comms,sched_tasks "$@"
    check exits 0
}

# Prints how many messages there are, how many go backwards, and the worst error of a latency in ms.
judge_messages() {
    awk '$1 == "SendTime:" { sent = $2 } $1 == "RecvTime:" { latency = $2 - sent }
        $1 == "Size:" { all++; backward += latency < 0; error = latency - $2 / 1e6
                        if (error * error > worst * worst) worst = error < 0 ? -error : error }
        END { printf "%d %d %f\n", all, backward, worst }' o/comms.rec
}

# Each rank's events keep their order, and move with the messages' ends.
ranks_keep_their_order() {
    awk -v ends=$((2 * messages)) '$1 == "SendTime:" || $1 == "RecvTime:" { is_end[$2] = 1 }
        $1 == "Time:" { time = $2; if (!is_end[time]) exit 1 }
        $1 == "JobId:" { split($2, id, "_"); if (time < last[id[1]]) exit 1; last[id[1]] = time; n++ }
        END { if (n != ends) exit 1 }' o/comms.rec o/sched_tasks.rec
}

links_go_forward() {
    awk '$1 == 23 { sent[$7] = $2 } $1 == 19 { received[$7] = $2 }
        END { for (key in sent) { if (received[key] < sent[key]) exit 1; n++ }; exit !n }' o/paje.trace
}

for seed in 1 2 3 4 5 6; do
    for fault in none offset drift jump; do
        random_run $seed $fault
        TALLY_CLOCKS=barriers converts_quickly run
        rm -rf as_recorded
        mv o as_recorded
        converts_quickly run
        last="$last, on random_run $seed $fault"
        judge_messages >verdict
        read -r all backward worst_ms <verdict
        check [ "$all $backward" = "$messages 0" ]
        check links_go_forward
        check ranks_keep_their_order
        case $fault in
        none)
            check is_quiet
            check diff -r as_recorded o
            ;;
        offset)
            check between "$worst_ms" 0 "$(sed -n 's/.*agree within \(.*\) ms/\1/p' err)"
            check lacks err 'shifted forward'
            ;;
        drift)
            check between "$worst_ms" 0 0.1
            check lacks err 'shifted forward'
            ;;
        jump) check has err 'shifted forward' ;;
        esac
    done
done

# Other outputs and reports get the same correction, and say so.
run "$TALLY" report --json run
check json out '.notes | any(contains("shifted forward"))'
TALLY_CLOCKS=barriers converts_quickly run
check has err 'messages that seem to arrive before they leave'
TALLY_CLOCKS=exact refuses "TALLY_CLOCKS is 'exact'" convert run -o o

# Many drifting ranks, each of which talks to its two neighbours.
random_run 1 drift 40
converts_quickly run
check between "$(judge_messages | cut -d ' ' -f 3)" 0 0.1
check lacks err 'shifted forward'

# two_ranks EVENTS_OF_0 EVENTS_OF_1: with ; between events.
two_ranks() {
    { mpi_opening 0 0 2 && echo "$1" | tr ';' '\n'; } | trace r0
    { mpi_opening 0 1 2 && echo "$2" | tr ';' '\n'; } | trace r1
    converts r0 r1
}
send() { echo "$1 5205 0x100 $2 $3 8 -1 0x1000 0 101"; }
receive() { echo "$1 521b $2 $3 -1 101 0x1000"; }

# With messages one way only, the receiver moves just far enough, and the sender stays.
two_ranks "$(send 5000000 1 1)" "$(receive 2000000 0 1)"
check record comms.rec 'SendTime: 5.000000|RecvTime: 5.001000'
check has err 'moved by up to 3.001 ms; the error that is left has no bound'

# A send is recorded when its call returns. Here the answer has come by then, and no clock is wrong.
two_ranks "1000 5204 1 1 8 101;$(send 9000 1 1);$(receive 9500 1 2)" "$(receive 2000 0 1);$(send 8000 0 2)"
check record comms.rec 'Tag: 1|SendTime: 0.001000|RecvTime: 0.002000'
check record comms.rec 'Tag: 2|SendTime: 0.008000|RecvTime: 0.009500'
check has err 'shown at the beginning of their call: 1'
check lacks err 'clocks were moved'

# Each rank receives before the other sends, which no clocks can explain.
two_ranks "$(receive 1000 1 2);$(send 9000 1 1)" "$(receive 1000 0 1);$(send 9000 0 2)"
check [ "$(judge_messages | cut -d ' ' -f 1,2)" = "2 0" ]
check has err 'shown when it leaves: 1'

for folder in "$here"/recorded/*-ring; do
    converts_quickly "$folder"
    check [ "$(judge_messages | cut -d ' ' -f 2)" = 0 ]
    check lacks err 'shifted forward'
done
finish
