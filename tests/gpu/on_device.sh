#!/bin/sh
# on_device.sh BUILD: the tests that need a real GPU. They use nothing but nvcc and a shell's tools.
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
TALLY=$build/bin/tally
# shellcheck source=../cli/common.sh
. "$here/../cli/common.sh"

command -v nvcc >/dev/null || skip "nvcc is not installed"
architecture=native
nvidia-smi -L >/dev/null 2>&1 || architecture=all-major
nvcc -arch=$architecture -I"$here/../../include" "$here/on_device.cu" -L"$build/lib" -ltally \
    -Xlinker -rpath="$build/lib" -o on_device || exit 1
nvidia-smi -L >/dev/null 2>&1 || skip "there is no GPU"

# counted EVENT [COMMAND...]
counted() {
    event=$1
    shift
    run "$TALLY" stat --csv -o - -e "$event" "${@:-true}"
    value=$(sed -n 2p out | cut -d , -f 2)
}
near() { between "$value" "$(awk "BEGIN { print $1 - $2 }")" "$(awk "BEGIN { print $1 + $2 }")"; }
asked() { nvidia-smi -i 0 --query-gpu="$1" --format=csv,noheader,nounits; }

run ./on_device
cat out
check exits 0

counted cuda:::sm__warps_launched.sum ./on_device plain
check [ "$value" = 8192 ]

# Two processes at once are counted in full, or not at all.
counted cuda:::sm__warps_launched.sum sh -c './on_device plain & ./on_device plain; wait'
check [ "${value:-16384}" = 16384 ]

if command -v ncu >/dev/null; then
    metric=smsp__inst_executed.sum
    theirs=$(ncu --csv --metrics $metric ./on_device plain | tail -n 1 | sed 's/.*","//; s/[",]//g')
    counted cuda:::$metric ./on_device plain
    check near "$theirs" "$theirs / 100"
else
    echo "skipped: the comparison with Nsight Compute, which is not installed"
fi

counted nvml:::device_0:total_memory
check near "$(asked memory.total) * 1048576" 2097152
counted nvml:::device_0:power_management_limit
check near "$(asked power.limit) * 1000" 10
counted nvml:::device_0:sm_max_clock
check near "$(asked clocks.max.sm)" 0
counted nvml:::device_0:temperature
check near "$(asked temperature.gpu)" 5
counted nvml:::device_0:power sleep 3
power=$value
check near "$(asked power.draw) * 1000" "$power / 4"
counted nvml:::device_0:total_energy_consumption sleep 2
check near "$power * 2" "$power"
finish
