# shellcheck shell=sh
# Made-up machines, as sysfs and procfs trees. Each function replaces the last machine.
# shellcheck source=../cli/common.sh disable=SC2154 # the user sets "here" to this folder
. "$here/../cli/common.sh"

export TALLY_SYSROOT="$work/root" HWLOC_FSROOT="$work/root" HWLOC_COMPONENTS=linux,stop
pmus=sys/bus/event_source/devices
cpus=sys/devices/system/cpu

# put FILE TEXT
put() {
    [ -d "$TALLY_SYSROOT/${1%/*}" ] || mkdir -p "$TALLY_SYSROOT/${1%/*}"
    printf '%b\n' "$2" >"$TALLY_SYSROOT/$1"
}

# begin_machine LAST_CPU CPUINFO
begin_machine() {
    rm -rf "$TALLY_SYSROOT"
    put $cpus/online "0-$1"
    put proc/cpuinfo "processor\t: 0\n$2\n"
    export FAKE_COUNTS='' FAKE_COUNTERS=12
}

# x86 VENDOR FAMILY MODEL [STEPPING]: text for /proc/cpuinfo.
x86() { printf 'vendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\nmodel name\t: Made-up CPU\nstepping\t: %d' "$1" "$2" "$3" "${4:-1}"; }

# core_pmu NAME TYPE [CPUS]
core_pmu() {
    put "$pmus/$1/type" "$2"
    put "$pmus/$1/format/event" config:0-7
    put "$pmus/$1/format/umask" config:8-15
    [ -z "${3:-}" ] || put "$pmus/$1/cpus" "$3"
}

# slots_events PMU SHARE...: as the kernel names them, from 0x80 on.
slots_events() {
    pmu=$1 mask=128
    shift
    put "$pmus/$pmu/events/slots" event=0x00,umask=0x4
    for share; do
        put "$pmus/$pmu/events/topdown-$share" "event=0x00,umask=$mask"
        mask=$((mask + 1))
    done
}
level_1="retiring bad-spec fe-bound be-bound"
level_2="heavy-ops br-mispredict fetch-lat mem-bound"

# one_kind CPUINFO: two CPUs, with nothing else.
one_kind() {
    begin_machine 1 "$1"
    core_pmu cpu 4
}

# arm_cores FIRST_CPU LAST_CPU PMU TYPE MIDR
arm_cores() {
    core_pmu "$3" "$4" "$1-$2"
    put "$cpus/cpu$1/regs/identification/midr_el1" "$5"
}

# place CPU SOCKET CORE
place() {
    put "$cpus/cpu$1/topology/physical_package_id" "$2"
    put "$cpus/cpu$1/topology/core_id" "$3"
}

# Alder Lake with two P-cores of two threads each, and two E-cores.
hybrid_laptop() {
    begin_machine 5 "$(x86 GenuineIntel 6 0x9a)"
    core_pmu cpu_core 4 0-3
    core_pmu cpu_atom 10 4-5
    # shellcheck disable=SC2086
    slots_events cpu_core $level_1 $level_2
    for cpu in 0 1 2 3; do place $cpu 0 $((cpu / 2)); done
    for cpu in 4 5; do place $cpu 0 $((cpu + 4)); done
}

# Ice Lake-SP with two cores and two memory controllers in each socket. CPUs alternate.
two_socket_server() {
    begin_machine 3 "$(x86 GenuineIntel 6 0x6a)"
    core_pmu cpu 4
    # shellcheck disable=SC2086
    slots_events cpu $level_1
    for cpu in 0 1 2 3; do place $cpu $((cpu % 2)) $((cpu / 2)); done
    for box in 0 1; do
        core_pmu uncore_imc_$box $((20 + box))
        put $pmus/uncore_imc_$box/cpumask 0-1
        for event in cas_count_read=0x0f cas_count_write=0x30; do
            put "$pmus/uncore_imc_$box/events/${event%=*}" "event=0x04,umask=${event#*=}"
            put "$pmus/uncore_imc_$box/events/${event%=*}.scale" 6.103515625e-5
            put "$pmus/uncore_imc_$box/events/${event%=*}.unit" MiB
        done
    done
}

# count ARGUMENT...: tally stat on the made-up kernel, with its JSON in the file out.
count() {
    rm -f opened
    run "$BIN/tally_faked" stat --json -o - "$@" true
}

# opened LINE...: whether these are exactly the events that counted, in any order.
opened() {
    [ "$(sort opened)" = "$(printf '%s\n' "$@" | sort)" ] || { cat opened >&2 && false; }
}

# values NUMBER...: whether the values are these, to a millionth, and exact.
values() {
    json out "[.events[].value] as \$got | [$(echo "$@" | tr ' ' ,)] as \$want | all(.events[]; .estimated | not)
        and (\$got | length) == (\$want | length)
        and all(range(\$got | length); \$got[.] == \$want[.] or (\$got[.] - \$want[.] | fabs) < 1e-6)"
}
