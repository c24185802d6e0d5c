#!/bin/sh
# CPUs with several kinds of core.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=machines.sh
. "$here/machines.sh"

hybrid_laptop

# The thread spends 700 ms on the P-cores and 300 on the E-cores, and loses nothing.
FAKE_COUNTS='0 0x400000001 7000 700  0 0xa00000001 1200 300'
count -e instructions
check opened '0 0x400000001' '0 0xa00000001'
check values 8200
check json out '.events[0].running == 1'

# Real multiplexing is still seen.
FAKE_COUNTS='0 0x400000001 3500 350  0 0xa00000001 600 150'
count -e instructions
check json out '.events[0] | .value == 8200 and .estimated and .running == 0.5'

# One kind's share is not scaled up to the time on the other.
FAKE_COUNTS='0 0x400000000 5000 700  0 0xa00000001 1200 300'
count -e cpu_core/cycles/
check opened '0 0x400000000' '0 0xa00000001'
check values 5000

# A preset has each kind's own encoding.
FAKE_COUNTS='4 0x11c4 40 700  10 0x7ec4 2 300'
count -e PAPI_BR_CN
check opened '4 0x11c4' '10 0x7ec4'
check values 42
FAKE_COUNTS='4 0xc4 40 700  10 0xc4 2 300'
for name in rc4 cpu/event=0xc4/; do
    count -e $name
    check opened '4 0xc4' '10 0xc4'
    check values 42
done

# The reason for a missing value is the same in one pass and in several.
FAKE_COUNTS='4 0x10c7 0 1000  4 0x4c7 0 1000  4 0x1c7 0 1000'
for FAKE_COUNTERS in 1 12; do
    count --passes -e PAPI_DP_OPS
    check json out '.events[0] | .value == null and (.reason | contains("only on cores that lack"))'
done

# What one kind lacks says so, and is short if the program ran there.
FAKE_COUNTS='4 0x151 500 700  0 0xa00000001 1200 300'
count -e L1D.REPLACEMENT
check json out '.events[0] | .value == 500 and (.note | contains("cpu_atom, which lack it"))'
FAKE_COUNTS='4 0x151 500 700  0 0x400000001 1 700  0 0xa00000001 1200 300'
count -e PAPI_L1_DCM
check json out '.events[0] | .value == 500 and .estimated and (.note | contains("cpu_atom"))'
FAKE_COUNTS='4 0x151 500 1000  0 0xa00000001 0 0'
count -e PAPI_L1_DCM
check values 500
count -e cpu_atom/L1D.REPLACEMENT/
check has err "the cores of cpu_atom lack it"

# Only the kernel knows which kinds have one of its own events.
FAKE_COUNTS='3 0x400010000 80 700  3 0xa00010000 -2 0  0 0xa00000001 1 300'
count -e L1-dcache-load-misses
check json out '.events[0] | .value == 80 and (.estimated | not) and (.note | contains("cpu_atom"))'

# On a CPU, only its own kind is opened.
FAKE_COUNTS=''
count -C 3,4 -e cycles
check opened '0 0x400000000 cpu=3' '0 0xa00000000 cpu=4'
count -a --per-core -e cycles
check json out '[.events[] | [.scope, .value]] == [["S0-C0", 2000], ["S0-C1", 2000], ["S0-C8", 1000], ["S0-C9", 1000]]'

# A preset that is a sum over kinds works on the CPUs of one.
FAKE_COUNTS='10 0x280 7 1000'
count -C 4 -e PAPI_L1_ICM
check values 7
FAKE_COUNTS=''
count -a --per-core -e PAPI_L1_DCM
check json out '[.events[].value] == [2000, 2000, null, null]'

# The time of the other kind says nothing of an event that never ran.
FAKE_COUNTS='0 0xa00000000 0 0  0 0x400000001 7000 700'
count -e cpu_atom/cycles/
check json out '.events[0].value == null'

# A ratio is of the sums, unless the kinds differ in what it means.
FAKE_COUNTS='0 0x400000000 100 700  0 0xa00000000 100 300  0 0x400000001 300 700  0 0xa00000001 100 300'
count -M ipc
check opened '0 0x400000001' '0 0x400000000 leader=0x400000001' '0 0xa00000001' '0 0xa00000000 leader=0xa00000001'
check values 2
count -M topdown
check json out '[.events[].name] | contains(["cpu_core/topdown.memory_bound/", "cpu_atom/topdown.retiring/"])'
check grep -x '4 0x8000 leader=0x400' opened
count -e topdown.retiring
check has err "choose one"

run "$BIN/tally_faked" list --presets --json
check json out '[.events[].name] | contains(["cpu_core/PAPI_DP_OPS/", "cpu_atom/PAPI_BR_CN/"])'

# big.LITTLE: four A53 and two A72.
begin_machine 5 ''
arm_cores 0 3 armv8_cortex_a53 8 0x00000000410fd034
arm_cores 4 5 armv8_cortex_a72 9 0x00000000410fd082
FAKE_COUNTS='8 0x8 10 400  9 0x8 32 600  8 0x6 1 400  9 0x70 2 600'
count -e instructions
check opened '8 0x8' '9 0x8'
check values 42
count -e PAPI_LD_INS
check grep '^8 0x6' opened
check grep '^9 0x70' opened
check values 3

# Its clusters each number their cores from 0.
for cpu in 0 1 2 3 4 5; do
    place $cpu 0 $((cpu % 4))
    put $cpus/cpu$cpu/topology/thread_siblings_list $cpu
done
count -a --per-core -e instructions
check json out '[.events[].scope] == ["S0-C0", "S0-C1", "S0-C2", "S0-C3", "S0-C4", "S0-C5"]'

finish
