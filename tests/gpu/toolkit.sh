#!/bin/sh
# toolkit.sh SOURCES: holds Tally against the CUDA toolkit in $CUDA_HOME, which needs no GPU.
here=$(cd "$(dirname "$0")" && pwd)
sources=$1
# shellcheck source=../cli/common.sh
. "$here/../cli/common.sh"

toolkit=${CUDA_HOME:-/usr/local/cuda}
header=$(find "$toolkit/" -name cupti_range_profiler.h 2>/dev/null | head -n 1)
library=$(find "$toolkit/" -name 'libcupti.so.1[23]' 2>/dev/null | head -n 1)
[ -n "$header" ] || skip "there is no CUDA toolkit from 12.6 on in $toolkit"

run g++ -fsyntax-only -I"$sources" -I"${header%/*}" -I"$toolkit/include" ${NVML_INCLUDE:+-I"$NVML_INCLUDE"} "$here/declarations.cpp"
check exits 0

run env -u PAPI_CUDA_ROOT CUDA_HOME="$toolkit" "$TALLY" list --source cuda --chip GH100 --json
has err "CUPTI has crashed" && skip "this CUPTI needs a driver"
check json out '.events | length > 3000'
check json out '[.events[] | select(.name | test(":(dram__bytes_read|sm__throughput)[.]")).passes] | .[0] == 1 and .[1] > 1'

# The real CUPTI judges names and passes, and the stand-in counts.
standins=$BIN/../lib/standins
export LD_LIBRARY_PATH="$standins/driver" PAPI_CUDA_ROOT="$standins/toolkit" STANDIN_HOST="$library"
run "$TALLY" stat --json -o - -e cuda:::SM__Cycles_Active:stat=sum:device=1,cuda:::sm__cycles_active.per_second:stat=max true
check json out '[.events[].unit] | (.[0] | endswith("cycle")) and (.[1] | endswith("/second"))'
refuses "no such event" stat -e cuda:::dram__bytes_read.most true
refuses "alone takes" stat -e cuda:::sm__throughput.avg.pct_of_peak_sustained_elapsed true
many=$(for op in dadd dmul dfma fadd fmul ffma; do printf cuda:::smsp__sass_thread_inst_executed_op_%s_pred_on.sum, $op; done)
refuses "it clashes with " stat --exact -e "${many}cuda:::sm__cycles_active.sum" true
finish
