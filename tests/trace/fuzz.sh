#!/bin/sh
# fuzz.sh LIBFUZZER_OPTION...: runs the fuzzer from real and made-up traces. What it finds is left in
# the folder that this was started in.
found=$PWD
. "$(dirname "$0")/common.sh"

mkdir seeds
for folder in "$here"/recorded/*/; do
    for file in "$folder"*; do
        gzip -dc "$file" | head -c 8000
        printf '<next file>'
    done | head -c -11 >"seeds/$(basename "$folder")"
done
for seed in 1 2 3 4 5 6 7 8; do
    for rank in 0 1; do
        { mpi_opening 0 $rank 2 && noise $seed$rank 120; } |
            FXT_WORD_SIZE=$((seed % 2 * 4 + 4)) FXT_BIG_ENDIAN=$((seed / 7)) trace r$rank
    done
    { cat r0 && printf '<next file>' && cat r1; } >seeds/noise$seed
done
gzip <r0 >seeds/gzip
zstd <r0 >seeds/zstd

# The converter's own messages are of no interest, nor is the dictionary that libFuzzer suggests.
"$BIN/fuzz_convert" -close_fd_mask=2 -timeout=20 -max_len=20000 -artifact_prefix="$found/" \
    -print_final_stats=1 "$@" seeds >/dev/null
