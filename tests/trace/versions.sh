#!/bin/sh
# Every version's layouts, and every machine's format, give the same result.
. "$(dirname "$0")/common.sh"

# One run, as each version records it. An argument's place is that of the event in `run_as`.
run_as() {
    cat <<END
0 5122 0 99
0 5100 $1
1000 517c $2
2000 511a $3
3000 511c $4
3000 512b $5
4000 5102 $6
4001 513f $7
4002 511b 7 0x55550000 64 3
4003 513e $8
9000 5103 $9
END
}

is_that_run() {
    check is_quiet
    check paje '7 0.000000 w1 W t100 CPU0'
    check lines paje.trace '^20 0.004000 w1 WS "fft" 64 "V8x8" 00000abc 0000000000000005 7 ' 1
    check line distrib.data 'fft 1 64 abc 0.005000'
    check record tasks.rec 'Name: fft|Model: m|JobId: 7'
    check record tasks.rec 'WorkerId: 1|MemoryNode: 0|SubmitTime: 0.002000|StartTime: 0.004000|EndTime: 0.009000'
    check record data.rec "$1"
}

# version DATA_RECORD EVENT...
version() {
    data=$1
    shift
    for format in 8:0 8:1 4:0 4:1; do
        run_as "$@" | FXT_WORD_SIZE=${format%:*} FXT_BIG_ENDIAN=${format#*:} trace file
        converts file
        is_that_run "$data"
        [ $format = 8:0 ] && rm -rf first && cp -r o first
        check diff -r first o
    done
}

old='0x101 1 0 0 0 1 100' new='0x100 1 0 0 0 1 100' details='0 64 0xabc 0 5 1 7'
described='HomeNode: -1|Size: 64|Description: V8x8'
sized='HomeNode: -1|Size: 64|MaxSize: 96|Description: V8x8'

# 1.2.0
version 'HomeNode: 0|Size: 0' "$old" 0x55550000 '7 99' '7 :m' '7 99 0 1 :fft' '7 0 1 0 1 :fft' \
    '1 :V8x8' '0x55551000 0 64 0xabc 5 1 7' '0x55551000 64 0xabc 1 :cpu0_impl0 (Comb0)'
# 1.2.10
version "$described" "$old" '0x55550000 64 -1 :V8x8' '7 -1 -1 0 99' '7 :m' '7 99 0 1 :fft' \
    '7 0 1 0 1 :fft' '1 :V8x8' "$details" '7 64 0xabc 1 100 :cpu0'
# 1.3.11
version "$described" "$old" '0x55550000 64 -1 :V8x8' '7 -1 -1 1 -3 0 99' '7 :m' '7 :fft' \
    '7 0 1 0 1 :fft' '1 :V8x8' "$details" '7 64 0xabc 1 100 :cpu0'
# The main branch in January 2021
version "$sized" "$new" '0x55550000 64 96 -1 :V8x8' '7 -1 -1 1 -3 0 99' '7 :m' '7 :fft' \
    '7 0 1 0' '1 :V8x8' "$details" '7 64 0xabc 1 100 :cpu0'
# 1.4
version "$sized" "$new" '0x55550000 64 96 -1 :V8x8' '7 -1 -1 1 -3 0 99' '7 99 :m' '7 99 :fft' \
    '7 0 1 0' '1 :V8x8' "$details" '7 64 0xabc 1 100 :cpu0'
# The main branch in 2024, and now
for register in "96 -1 :V8x8/$sized" "96 -1 0 :V8x8/$sized" \
    "96 -1 0x55552010 :V8x8/$sized|ParentHandle: 55552010" '-1 2 0/HomeNode: 2|Size: 64'; do
    version "${register#*/}" "$new" "0x55550000 64 ${register%/*}" '7 -1 -1 1 -3 0 99' '7 99 :m' \
        '7 99 :fft' '7 0 1 0 100 0' '1 100 :V8x8' "$details 100" '7 64 0xabc 1 100 0 :cpu0'
done

# ---- Kinds of worker, and levels of prefetch, changed their numbers in 1.4 ----

kinds() {
    printf '%s\n' "0 5100 $1 0 0 0 0 $2 100" '0 5100 0x102 1 0 1 1 0 200' '1 5133 0 1 8 1 1 0' \
        '2 5134 0 1 8 1 1' | trace file
    converts file
    check paje "7 0.000000 w0 W t100 $3"
    check paje "7 0.000000 w1 W t200 $4"
    check lines paje.trace "^24 0.000001 $5 " 1
}
kinds 0x101 1 CPU0 CUDA0_0 PF
kinds 0x100 1 CPU0 OpenCL0 TF
kinds 0x101 0 CUDA0_0 OpenCL0 TF

# ---- Messages ----

# message SEND RECEIVE RECORD
message() {
    { mpi_opening 0 0 2 && echo "10 5205 $1"; } | trace r0
    { mpi_opening 0 1 2 && echo '5 5212 101' && echo "20 $2"; } | trace r1
    converts r0 r1
    check record comms.rec "Src: 0|Dst: 1|Tag: 9|SendTime: 0.000010|RecvTime: 0.000020|$3|Size: 64"
}
handle=0x555500001000
jobs='SendJobId: 0_3|RecvJobId: 1_4'
both="SendHandle: 555500001000|RecvHandle: 555500001000|$jobs"
message '1 9 64 101' '5210 0 9 101' 'SendHandle: 0|RecvHandle: 0'
message '1 9 64 3 101' '521b 0 9 4 101' "SendHandle: 0|RecvHandle: 0|$jobs"
message "1 9 64 3 101 $handle" "521b 0 9 4 101 $handle" "$both"
message "1 9 64 3 $handle 101" "521b 0 9 4 101 $handle" "$both"
message "0x100 1 9 64 3 $handle 0 1 101" "521b 0 9 4 101 $handle 1" "$both"
message "0x100 1 9 64 3 -1 $handle 0 101" "521b 0 9 -1 4 $handle 101" "$both"

# ---- 1.1 tells a task's id when it is done, after those of the empty tasks that it set off ----

trace file <<END
0 5100 0x101 0 0 0 100
1 5102 0x555500001000 0 100 0
5 5103 0x555500001000 8 0xabc 0 100
6 5125 2 100 0 0
7 5125 1 100 0 0
8 5164 100
9 5125 3 100 0 0
END
converts file
check lines tasks.rec StartTime 1
check record tasks.rec 'JobId: 1|Priority: 0|Tag: 0|WorkerId: 0|MemoryNode: 0|StartTime: 0.000001|EndTime: 0.000005'

# Late 1.3 has an address for the name of a task that has none.
printf '%s\n' "0 5100 $old" '1 512b 1 0x7f2106d5eb0f' | trace file
converts file
check lines dag.dot 'label="unknown"' 1

# ---- Real recordings, with the tasks and messages that their own versions' tools find ----

while read -r name tasks messages; do
    converts "$here/recorded/$name"
    check lacks err warning
    rm -rf whole && mv o whole
    converts "$here/recorded/$name" --until 1000min
    for file in tasks.rec dag.dot; do
        check [ "$(sort whole/$file | cksum)" = "$(sort o/$file | cksum)" ]
    done
    check lines distrib.data . "$tasks"
    check lines tasks.rec '^EndTime' "$tasks"
    check lines comms.rec '^Src' "$messages"
done <"$here/recorded/counts"
finish
