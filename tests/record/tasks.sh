#!/bin/sh
# tally report on StarPU's traces.
# shellcheck source=../trace/common.sh
. "$(dirname "$0")/../trace/common.sh"

reports() {
    run "$TALLY" report --json "$@"
    check exits 0
}
ns() { echo "(.$1 * 1e9 | round)"; }

# A random graph on two ranks, whose tasks run one after the other. Its edges are dependencies,
# tags and messages. The longest chain is worked out here, as the graph grows.
random_graph() {
    awk -v seed="$1" 'BEGIN {
        srand(seed)
        now = 1000
        for (job = 1; job <= 30; job++) {
            rank[job] = int(rand() * 2)
            out = "events" rank[job]
            length_ns = 1 + int(rand() * 5000)
            longest = 0
            print now, "5111", 1000 + job, job >out
            for (before = 1; before < job; before++) {
                if (rand() > 0.1) continue
                if (rank[before] != rank[job]) {
                    print now, "5205 0x100", rank[job], ++tag, 8, before, "0x1000 0 101" >("events" rank[before])
                    print now + 1, "521b", rank[before], tag, job, "101 0x1000" >out
                    now += 2
                } else if (rand() < 0.5) {
                    print now, "5113", before, job, 0, "0 :task" >out
                } else {
                    print now, "5112", 1000 + job, 1000 + before >out
                }
                if (chain[before] > longest) longest = chain[before]
            }
            print now, "512b", job, "99 :work" >out
            print now, "5102", job, "0 0 0" >out
            print now + length_ns, "5103", job, "8 0xabc 0 100 :cpu0" >out
            now += length_ns + 10
            chain[job] = longest + length_ns
            if (chain[job] > critical) critical = chain[job]
        }
        print critical
    }'
}
for seed in $(seq 25); do
    known=$(random_graph "$seed")
    for rank in 0 1; do { mpi_opening 0 $rank 2 && cat events$rank; } | trace r$rank; done
    reports r0 r1
    check json out "$(ns critical_time) == $known and ([.critical_path[] | $(ns time)] | add) == $known"
done

# Task 1 cannot end before 2 has, and 3 waits for 1: the path is 2 and 3. Tasks 4 and 5 are a loop.
{
    opening 0
    echo "0 5188 2 1"
    echo "0 5113 1 3 0 0 :task"
    echo "0 5113 4 5 0 0 :task"
    echo "0 5113 5 4 0 0 :task"
    task 1 1000 1100 a && task 2 1100 1600 b && task 3 1600 1800 c && task 4 1800 1900 d && task 5 1900 2000 d
} | trace t
reports t
check json out '[.critical_path[].job] == [2, 3]'

# A worker's time, of which it is idle before its first task and while it sleeps; PAPI's values, and one task among ten that is slow.
{
    opening 0
    for job in $(seq 10); do
        # The count comes just before the task's end, which is its last record.
        task "$job" $((job * 1000000)) $((job * 1000000 + (job == 7 ? 910000 : 10000))) gemm |
            sed "\$i $((job * 1000000 + 5000)) 5186 0x80000032 $job 500"
    done
    echo "11000000 5118 100"
    echo "16000000 5119 100"
    closing 20000000
} | trace t
reports t
check json out ".workers[0] | .tasks == 10 and $(ns time) == 20000000 and [.busy, .idle, .overhead] == [0.05, 0.3, 0.65]"
check json out '.regions[0] | .name == "gemm" and .calls == 10 and .events.PAPI_TOT_INS == 5000'
check json out "[.slow_tasks[] | [.job, $(ns time), $(ns median)]] == [[7, 910000, 10000]]"

# A real ring: the bytes are those of comms.rec.
ring=$here/../trace/recorded/1.4-ring
reports "$ring"
cp out report
converts "$ring"
check json report "([.messages[].bytes] | add) == $(awk '$1 == "Size:" { sum += $2 } END { print sum }' o/comms.rec)"
check json report '(.critical_time - .regions[0].time | fabs) < 1e-12'

for seed in 1 2 3; do
    for rank in 0 1; do { mpi_opening 0 $rank 2 && noise $seed$rank 3000; } | trace r$rank; done
    run "$TALLY" report --json --html page.html r0 r1
    check json out .regions
done
finish
