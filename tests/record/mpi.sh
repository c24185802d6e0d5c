#!/bin/sh
# Under Open MPI.
. "$(dirname "$0")/common.sh"

command -v mpirun >/dev/null || skip "Open MPI is not installed"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
launch() { run mpirun --oversubscribe -np 4 "$@"; }

for api in STEPS_NATIVE STEPS_PAPI; do
    rm -rf r
    launch env $api=1 "$TALLY" record -e page-faults -o r -- "$STEPS" +warm -warm \
        +outer faults=100 +inner faults=1000 -inner -outer +inner faults=10 -inner
    check exits 0
    reports r
    check faults outer 11000
    check faults outer 1000 exclusive_events
    check faults inner 10100
    check region inner '.calls == 8'
    check json out '[.regions_by_rank[] | select(.name == "inner").events["page-faults"]] == [1010, 2020, 3030, 4040]'
done
reports papi_hl_output
check faults inner 10100
check json out '.rank_count == 4'

launch "$TALLY" record -o r true
check has err "already holds a recording"
reports r
check faults inner 10100

# The example's ranks leave their last reduction together, though their clocks are days apart.
shifted='exec unshare -rfT --monotonic $((OMPI_COMM_WORLD_RANK * 100000)) "$@"'
unshare -rfT true 2>/dev/null || skip "there are no time namespaces"
launch --mca btl self,tcp --mca btl_tcp_if_include lo sh -c "$shifted" - "$TALLY" record -o shifted "$BIN/example_imbalance"
check exits 0
run "$TALLY" convert shifted --to paje -o o
pj_dump o/paje.trace >dump
check awk -F', ' '$1 == "State" && $8 == "reduce" { begin[$2] = $4; end[$2] = $5 }
    END { for (a in begin) for (b in end) { pairs++; if (end[b] < begin[a]) exit 1 }; exit pairs != 16 }' dump
reports shifted
check json out '.elapsed < 300'
check json out '[.regions_by_rank[] | select(.name == "forces").events["task-clock"] // .events.instructions] | .[3] > 3 * .[0]'
finish
