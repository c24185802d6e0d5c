#!/bin/sh
# A program that asks for no GPU event never even looks for one of NVIDIA's libraries.
# shellcheck source=../cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

strace -o /dev/null true || skip "strace does not work here"

looks() {
    run strace -f -o calls -e trace=%file env -u LD_LIBRARY_PATH "$@"
    grep -qiE 'libcuda\.|cupti|libnvidia|/dev/nvidia|nvperf' calls
}
never_looks() { ! looks "$@"; }

check never_looks "$TALLY" stat -M energy -e task-clock,io:::rchar true
check never_looks "$TALLY" stat -e cuda true
check never_looks "$TALLY" list --all
check never_looks "$BIN/papi_avail"
check never_looks "$BIN/example_count_papi"
check never_looks "$BIN/every_component"
check looks "$TALLY" stat -e cuda:::dram__bytes_read.sum true
finish
