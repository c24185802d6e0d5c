#!/bin/sh
# Several ranks: clocks, messages, and the same bytes however the work is done.
. "$(dirname "$0")/common.sh"

# Rank 1's clock has another origin and runs 1 in 10,000 fast. The run lasts ten hours.
{
    mpi_opening 1000 0 3
    cat <<END
2001000 5205 0x100 2 9 100 11 0x1000 3 101
2001001 5221 2 11 6 101
3001000 5205 0x101 2 0x100000009 400 -1 0x1000 0 101
4001000 5205 0x100 2 9 500 -1 0x1000 0 101
4001001 5106 0 99
4001002 5104 1 0 99
4001003 5205 0x100 1 77 1 -1 0x1000 0 101
30000000001001 5205 0x100 1 5 8 -1 0x1000 0 101
36000000001000 5203 0 3 7 0 101
END
    closing 36000000001000
} | trace r0
{
    mpi_opening 500000000000 1 3
    cat <<END
500001000100 5205 0x100 2 9 200 21 0x2000 0 101
500001000100 5104 1 0 99
30503000010001 521b 0 5 -1 101 0x2000
36503600000000 5203 1 3 7 0 101
END
    closing 36503600000000
} | trace r1
{
    mpi_opening 0 2 3
    cat <<END
5000000 521b 0 0x100000009 -1 101 0x3000
6000000 521b 0 9 31 101 0x3000
6000001 5219 0 31 1 101
7000000 521b -1 9 32 101 0x3000
8000000 521b 0 9 33 101 0x3000
36000000000000 5203 2 3 7 0 101
END
    closing 36000000000000
} | trace r2

converts r2 r0 r1
check lines comms.rec '^Src' 5
check record comms.rec 'Src: 0|Dst: 2|Tag: 9|SendTime: 2.000200|RecvTime: 6.000600|SendHandle: 1000|RecvHandle: 3000|SendJobId: 0_11|RecvJobId: 2_31|Size: 100|Priority: 3|Type: PointToPoint|SendNumaNodes: 1,2|RecvNumaNodes: 0'
check record comms.rec 'Src: 1|Dst: 2|Tag: 9|SendTime: 1.000100|RecvTime: 7.000700'
check record comms.rec 'Tag: 4294967305|SendTime: 3.000300|RecvTime: 5.000500'
check record comms.rec 'Tag: 9|SendTime: 4.000400|RecvTime: 8.000800'
check record comms.rec 'Tag: 5|SendTime: 30003000.000001|RecvTime: 30003000.010001'
check paje '23 2.000200 MPIL MPIroot 100 0_mpict mpicom_0 9 PointToPoint 3 1000 "noname" 0 0'
check paje '19 6.000600 MPIL MPIroot 100 2_mpict mpicom_0'
check paje '13 30003000.000001 1_mpict bwi_mpi 0.800000'
check paje '13 8.000800 2_mpict bwi_mpi 0.000000'
for rank in 0 1 2; do
    check paje "9 36003600.000000 prog_event ${rank}_p \"end of MPI_Barrier, rank $rank\""
done
check line dag.dot '  "task_0_11"->"mpi_9_0"'
check line dag.dot '  "mpi_9_0"->"task_2_31"'
check has err 'no receive matches: 1'
# Rank 0 ends with a task in its queue, which is not rank 1's.
check paje '13 1.000100 1_sched nready 1.000000'

converts r0 r2
check has err 'rank 1 of 3 is missing'
check lines comms.rec '^Src: 0' 3
converts r1
check has err 'ranks 0, 2 of 3 are missing'
check lines comms.rec . 0
check paje '7 0.000000 w0 W t100 CPU0'

# With mpi_sync_clocks, a barrier tells the instant that the ranks agreed on.
{ opening 1000 && echo '9000 5203 0 2 7 4000 101'; } | trace s0
{ opening 50000 && echo '60000 5203 1 2 7 52000 101'; } | trace s1
converts s0 s1
check paje '9 0.003000 prog_event 1_p "end of mpi_sync_clocks_barrier, rank 1"'

# ---- The same bytes ----

same_as_first() {
    rm -rf o
    run "$TALLY" convert -o o "$@"
    check exits 0
    check diff -r first o
}

mkdir run packed
"$BIN/generate" run 12 3 400 7
converts run --threads 1
check is_quiet
check lines comms.rec '^Src' 4800
check lines distrib.data '^kernel_[0-6] [01][0-9]_[0-2] ' 4800
check lines comms.rec '^SendJobId: 03_' 400
mv o first
same_as_first run --threads 2
same_as_first run --threads 16
same_as_first run/*_[5-9] run/*_1? run/*_[0-4]

cp run/* packed
gzip packed/*_[0-3]
zstd -q --rm packed/*_[4-7]
for packer in gzip:8 zstd:9; do
    file=prof_file_user_${packer#*:}
    { head -c 100001 "run/$file" | ${packer%:*} && tail -c +100002 "run/$file" | ${packer%:*}; } >"packed/$file"
done
same_as_first packed
# Compressed files take no temporary space, so a limit on the size of files does not matter.
mkdir long
"$BIN/generate" long 1 2 2000 3
check [ "$(wc -c <long/prof_file_user_0)" -gt 2000000 ]
gzip -1 long/*
run sh -c 'ulimit -f 1000 && exec "$0" report long' "$TALLY"
check exits 0
mkfifo pipe
cat run/*_0 >pipe &
same_as_first pipe run/*_[1-9] run/*_1?
# A pipe goes through zlib, whatever unpacks files.
gzip <run/prof_file_user_0 >pipe &
same_as_first pipe run/*_[1-9] run/*_1?

for threads in 1 7; do
    run "$TALLY" convert run --to perfetto,otf2 -o "export$threads" --threads $threads
    check exits 0
done
# OTF2's anchor file has a random id.
check diff -r -x trace.otf2 export1 export7
run "$TALLY" report run --json --html all.html
mv out all.json
run taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" "$TALLY" report run --json --html one.html
check cmp all.json out
check cmp all.html one.html

mkdir starvz
set --
for file in run/*; do set -- "$@" -i "../$file"; done
(cd starvz && "$BIN/starpu_fxt_tool" "$@" -o /dev/stdout | cat >../piped)
mv piped starvz/paje.trace
check diff -r first starvz

rm -rf o
run "$TALLY" convert run -o o --only 'paje, dag.dot'
check [ "$(echo o/* o/.[!.]*)" = 'o/dag.dot o/paje.trace o/.[!.]*' ]
check cmp first/paje.trace o/paje.trace
check cmp first/dag.dot o/dag.dot
# What is skipped after --until changes nothing before it.
converts run --until 9
awk '$1 + 0 >= 7 && $2 <= 9 && !/MPIL/' first/paje.trace >before
check [ "$(awk '$1 + 0 >= 7 && !/MPIL|^8.*MPIroot/' o/paje.trace | cksum)" = "$(cksum <before)" ]
check cmp first/data.rec o/data.rec
for window in 0:3 1.5:9 11.0003:11.0004 900:901; do
    converts run --from "${window%:*}" --until "${window#*:}"
done

# ---- More ranks than descriptors ----

mkdir many
"$BIN/generate" many 300 1 2 1
gzip many/*[05]
rm -rf o
run sh -c 'ulimit -n 64 && "$TALLY" convert many -o o'
check exits 0
check is_valid o
check lines comms.rec '^Src' 600
finish
