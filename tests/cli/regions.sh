#!/bin/sh
# The report of PAPI_hl_*, and its settings.
. "$(dirname "$0")/common.sh"

regions() { run "$BIN/regions" "$@"; }
fresh() { rm -rf papi_hl_output*; }
report() { cat papi_hl_output/*.json >report && json report "$1"; }
files_in() { find "$1" -type f | wc -l; }
folders() { find . -maxdepth 1 -name '*papi_hl_output*' | wc -l; }
export PAPI_EVENTS=perf::PAGE-FAULTS

regions +outer 10000 '?outer' +inner 5000 -inner -outer +outer -outer chdir
check exits 0
check report 'keys_unsorted == ["papi_version", "cpu_info", "max_cpu_rate_mhz", "min_cpu_rate_mhz", "event_definitions", "threads"]'
check report '.event_definitions == {"perf::PAGE-FAULTS": {"component": "perf_event", "type": "delta"}}'
check report '[.threads["0"].regions[] | .name, .parent_region_id] == ["outer", "-1", "inner", "0", "outer", "-1"]'
check report '.threads["0"].regions["1"] | keys_unsorted == ["name", "parent_region_id", "cycles", "real_time_nsec", "perf::PAGE-FAULTS"]'
check report '.threads["0"].regions["0"]["perf::PAGE-FAULTS"] | map_values(tonumber / 1000 | floor) == {"region_value": 15, "read_1": 10}'

fresh
name=$(printf 'a"b\\c\n\303\251\377')
regions -stray "+$name" +b "-$name" -b "-$name" +open
check exits 2
check has err "'open' never ended"
check report '[.threads["0"].regions[].name] == ["a\"b\\c\n\u00e9\ufffd", "b"]'

# Settings.
fresh
PAPI_EVENTS=$(printf ' faults:u=1 = Instant ,page-fault,, task-clock\r')
regions 9000 +a 2000 -a +a 2000 -a
check has err "did you mean page-faults?"
check report '.event_definitions | map_values(.type) == {"faults:u=1": "instant", "task-clock": "delta"}'
check report '.threads["0"].regions["1"]["faults:u=1"] | tonumber / 1000 | floor == 4'
PAPI_EVENTS=$(yes faults | head -n 384 && yes page-fault | head -n 10000)
regions +a -a
check [ "$(grep -c . err)" = 1 ]
check has err "those from 'page-fault' on are left out"
PAPI_EVENTS=NONE
regions +a -a
check report '.event_definitions == {}'
unset PAPI_EVENTS
run env PAPI_REPORT=1 PAPI_OUTPUT_DIRECTORY="$work/new/er" "$BIN/regions" +a -a
check has out '"perf::TASK-CLOCK"'
check [ "$(files_in new/er/papi_hl_output)" = 1 ]
run env PAPI_OUTPUT_DIRECTORY=/dev/null/no "$BIN/regions" +a -a
check has err "cannot write to"
check has out '"name":"a"'
run env PAPI_OUTPUT_DIRECTORY=/sys/no/such "$BIN/regions" +a -a
check has err "cannot write to /sys/no: "
check lacks err "No such file"

# Runs never mix, and none is lost.
fresh
for _ in 1 2 3; do "$BIN/regions" +a -a; done
for _ in 1 2 3 4; do "$BIN/regions" +a 3000 -a & done
wait
check [ "$(folders)" = 7 ]
check [ "$(cat papi_hl_output*/*.json | grep -c papi_version)" = 7 ]
fresh
regions fork +a -a
check [ "$(folders) $(files_in papi_hl_output)" = "1 2" ]

# launch RANKS [SETTING]: as with MPI, no rank ends before all have begun.
launch() {
    for rank in $(seq 0 $(($1 - 1))); do
        env OMPI_COMM_WORLD_RANK="$rank" ${2:+"$2"} "$BIN/regions" +a -a meet &
    done
    wait
}
fresh
for size in 2 6 3; do
    for job in "" "PMIX_NAMESPACE=job$size"; do
        mkdir meeting
        export RANKS=$size
        launch "$size" "$job"
        rm -r meeting
        check [ "$(files_in papi_hl_output)" = "$size" ]
    done
done
check [ "$(folders)" = 6 ]
check [ -e papi_hl_output/rank_000002.json ]

# Nor do the files' times matter, which some file systems keep in whole seconds. Here the first rank's
# file seems older than the second rank.
fresh
env OMPI_COMM_WORLD_RANK=1 STEPS_PAPI=1 "$BIN/steps" +a -a await=first &
wait_until [ -e first.reached ]
env OMPI_COMM_WORLD_RANK=0 "$BIN/regions" +a -a
touch -t 200101010000 papi_hl_output/*
touch first
wait
check [ "$(folders) $(files_in papi_hl_output)" = "1 2" ]

# ---- Endings ----

export STEPS_PAPI=1 PAPI_EVENTS=perf::PAGE-FAULTS
calls_of() { cat papi_hl_output/* | grep -c "\"$1\""; }
fresh
run "$BIN/steps" many=3000 close many=3000 exit-in-malloc
check exits 0
check [ "$(calls_of many)" = 6000 ]
check [ ! -s own-file ]
run "$BIN/steps" exit-beside
check exits 0
check [ "$(calls_of spin)" -ge "$(cat out)" ]
check report 'has("incomplete") | not'

# Regions that could not be kept make the report incomplete.
fresh
run sh -c 'ulimit -f 100; PAPI_REPORT=1 "$0" many=30000 | sed -n "/^{/,\$p" | tail -n 3' "$BIN/steps"
check has out '"incomplete":"regions are missing: cannot begin the region'
check has err "cannot write the report"
finish
