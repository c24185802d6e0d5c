#!/bin/sh
# tally convert --to, judged by pj_dump, otf2-print and protoc. $PERFETTO_SCHEMA may name Perfetto's
# own perfetto_trace.proto.
. "$(dirname "$0")/common.sh"

schema=${PERFETTO_SCHEMA:-$here/perfetto.proto}
counts() { [ "$(grep -cE -- "$2" "$1")" = "$3" ]; }

# Every track is described before its use, slices nest, flows have two ends, and no field is unknown.
# Only a wait begins out of order.
is_sound() {
    awk '/^ *[0-9]+[:{ ]/ { exit 1 }
        $1 == "uuid:" { known[$2] = 1 }
        $1 == "type:" { step = ($2 == "TYPE_SLICE_BEGIN") - ($2 == "TYPE_SLICE_END") }
        $1 == "track_uuid:" && (!known[$2] || (depth[$2] += step) < 0) { exit 1 }
        $1 == "parent_uuid:" && !known[$2] { exit 1 }
        $1 == "timestamp:" { is_late = $2 < last; if (!is_late) last = $2 }
        $1 == "callstack_iid:" { is_late = 0 }
        $0 == "}" && is_late { exit 1 }
        $1 == "flow_ids:" { ends[$2]++ }
        END { if (NR == 0) exit 1
              for (id in depth) if (depth[id]) exit 1
              for (id in ends) if (ends[id] != 2) exit 1 }' "$1"
}

# exports INPUT [OPTION]...: leaves what the three readers make of it in paje, otf2 and perfetto.
exports() {
    run "$TALLY" convert --to paje,perfetto,otf2 -o o "$@"
    check exits 0
    check [ "$(find o -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | xargs)" = "paje.trace trace trace.def trace.otf2 trace.pftrace" ]
    run pj_dump o/paje.trace
    check exits 0
    mv out paje
    run otf2-print --warnings-as-errors -A o/trace.otf2
    check exits 0
    check [ ! -s err ]
    mv out otf2
    run protoc -I "${schema%/*}" --decode=perfetto.protos.Trace "$schema" <o/trace.pftrace
    check exits 0
    mv out perfetto
    check is_sound perfetto
}

exports "$here/stored/version-1"
check counts paje '^State, ._Thread0, .*, 1.000000, solve$' 2
check grep '^METRIC .*"page-faults"' otf2
check counts paje '^Variable, ._program, page-faults' "$(grep -c '^METRIC .*"page-faults"' otf2)"
check counts otf2 '^ENTER .*"solve"' 2
check counts otf2 'ATTRIBUTES: \("page-faults" <[0-9]+>; INT64; (30|60)\)' 2
check has otf2 '"rank 1 on node1"'
check has otf2 '"machine node0"'
check counts perfetto 'name: "solve"' 2
check counts perfetto 'int_value: (30|60)$' 2
check has perfetto 'unit_name: "W"'

ring=$here/../trace/recorded/1.4-ring
exports "$ring"
messages=$(grep -c '^Link, .*MPI communication' paje)
check [ "$messages" -gt 0 ]
check counts otf2 '^MPI_SEND ' "$messages"
check counts otf2 '^MPI_RECV ' "$messages"
check counts perfetto 'name: "MPI communication"' $((2 * messages))
for folder in "$here"/../trace/recorded/*/; do exports "$folder"; done

odd=$(printf 'a "b"\n#\\<')
record -e page-faults "$STEPS" +main +Nothing nap=200 -Nothing "+$odd" "-$odd" + - many=30000 kill
exports r
check counts otf2 '^LEAVE .*"many"' 30000
check counts paje ', main$' 1
check counts otf2 'ATTRIBUTES: ."unfinished"' 1
check counts perfetto 'name: "unfinished"' 1
"$TALLY" report --json r >totals
exports r --from "$(jq '.regions[] | select(.name == "Nothing") | .time * 500' totals)" --until 60s
check counts otf2 '^ENTER .*"many"' 30000
check counts otf2 '^ENTER .*"main"' 1
record "$STEPS" threads=300
exports r
check counts otf2 '^LEAVE .*"thread"' 300

# So many threads at once that most wait for their turn to be written, partly in a file.
python3 -B -c 'print("crowd 0/1", *(f"thread={i} +outer " + "+inner 1 - " * 150 + "-" for i in range(20)))' |
    python3 -B "$here/../report/make_profiles.py"
exports crowd
check counts otf2 '^LEAVE .*"inner"' 3000
check counts otf2 '^LEAVE .*"outer"' 20

# A GPU's streams, with a flow to each kernel. Two overlap on one stream.
if [ -x "$BIN/gpu_steps" ]; then
    record env LD_LIBRARY_PATH="$BIN/../lib/standins/driver" "$BIN/gpu_steps" init \
        call=cudaGraphLaunch_v10000,0,5 kernel=kernel,10,30 kernel=kernel,20,40 until=100
    exports r
    check counts paje '^Link' 2
    check counts otf2 '^ENTER .*"kernel"' 2
    check counts perfetto 'name: "kernel"' 2
fi

# A window cuts the regions that cross its edges. They lose their counts, and the others keep theirs.
record -e page-faults "$STEPS" +outer +before -before +first nap=100 -first +inside faults=9 -inside nap=100 -outer
exports r
time_of() { awk -v event="$1" -v name="\"$2\"" '$1 == event && $5 == name { print $3 }' otf2; }
from=$(($(time_of ENTER first) + 1000))
until=$(($(time_of LEAVE inside) + 1000))
exports r --from "${from}ns" --until "${until}ns"
check [ "$(time_of ENTER outer) $(time_of ENTER first) $(time_of LEAVE outer)" = "$from $from $until" ]
check counts otf2 '^(ENTER|LEAVE) .*"before"' 0
check counts otf2 'ATTRIBUTES: ."clipped" <[0-9]+>; INT64; 1.$' 2
check counts otf2 'ATTRIBUTES: ."page-faults"' 1

# Under a launcher with no MPI, each process exports the same run into the same folder.
exporters=
for _ in 1 2 3 4 5 6 7 8; do
    "$TALLY" convert "$ring" --to otf2 -o same 2>/dev/null &
    exporters="$exporters $!"
done
for exporter in $exporters; do
    wait "$exporter"
    check [ $? = 0 ]
done
run otf2-print --warnings-as-errors --silent same/trace.otf2
check exits 0

refuses "only StarPU's traces give dag.dot" convert r --only dag
refuses "there is no output 'json'" convert r --to json
mkdir -p mine/trace
refuses "no part of an OTF2 archive" convert r --to otf2 -o mine
run sh -c 'ulimit -f 100; exec "$TALLY" convert "$0" --to otf2 -o full' "$ring"
check exits 125
check [ ! -e full ]
finish
