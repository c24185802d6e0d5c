#!/bin/sh
# Whatever the events say, and wherever a file is damaged, the outputs are valid.
# SEEDS may name more seeds than CI has time for.
. "$(dirname "$0")/common.sh"

mkdir run
"$BIN/generate" run 2 2 30 3
size=$(wc -c <run/prof_file_user_0)

for seed in ${SEEDS:-1 2 3 4 5 6}; do
    for rank in 0 1; do
        { mpi_opening 0 $rank 2 && noise "$seed$rank" 20000; } | trace "seed$seed-$rank"
    done
    converts "seed$seed-0" "seed$seed-1" --memory-states --internal --label-deps --iter-clusters
    converts "seed$seed-0" "seed$seed-1" --from 0.7 --until 1.5 -c
    noise "$seed" 20000 | FXT_WORD_SIZE=4 trace "seed$seed-0"
    converts "seed$seed-0"

    cp run/prof_file_user_0 "seed$seed-0"
    awk -v seed="$seed" -v size="$size" 'BEGIN {
        srand(seed)
        for (i = 0; i < 40; i++) printf "%d %03o\n", 600 + rand() * (size - 600), rand() * 256
    }' | while read -r offset byte; do
        printf %b "\\0$byte" | dd of="seed$seed-0" bs=1 seek="$offset" conv=notrunc status=none
    done
    run "$TALLY" convert "seed$seed-0" run/prof_file_user_1 -o o
    check [ "$status" -le 1 ]
    check is_valid o
    rm "seed$seed"-?
done
finish
