# shellcheck shell=sh
# What the converter's tests share. They need Debian's pajeng, graphviz and recutils.
here=$(cd "$(dirname "$0")" && pwd)
. "$here/../cli/common.sh"
export LC_ALL=C

# trace FILE: see make_trace.c.
trace() { check "$BIN/make_trace" "$1"; }

# converts ARGUMENT...: into the folder o, with status 0 and valid outputs.
converts() {
    rm -rf o
    run "$TALLY" convert -o o "$@"
    check exits 0
    check is_valid o
}

is_valid() {
    {
        pj_dump -q "$1/paje.trace" && gc "$1/dag.dot" >/dev/null &&
            for file in "$1"/*.rec; do recfix "$file" || echo "$file"; done &&
            awk '$1 + 0 >= 7 { if ($2 < last) print "out of order: " $0; last = $2 }' "$1/paje.trace"
    } >errors 2>&1 || echo "rejected" >>errors
    head -c 600 errors >&2
    [ ! -s errors ]
}

is_quiet() { [ ! -s err ] && [ ! -s out ]; }

# line FILE TEXT: o/FILE has that line, with spaces for its tabs.
line() { tr '\t' ' ' <"o/$1" | grep -qxF -- "$2"; }
paje() { line paje.trace "$1"; }

# lines FILE PATTERN COUNT
lines() { [ -f "o/$1" ] && [ "$(tr '\t' ' ' <"o/$1" | grep -cE -- "$2")" = "$3" ]; }

# record FILE TEXT: o/FILE has a record with these fields in a row, with | for the line ends.
record() { awk -v RS= '{ gsub(/\n/, "|"); print "|" $0 "|" }' "o/$1" | grep -qF -- "|$2|"; }

# A rank's first events: memory node 0, and CPU worker 0 on thread 100. The main thread is 99.
opening() {
    cat <<END
$1 320 0
$1 5122 0 99
$1 5100 0x100 0 0 0 0 1 100
$1 5101 100 0
END
}

# mpi_opening TIME RANK SIZE [KEY]: the same, then a barrier. The MPI thread is 101.
mpi_opening() {
    opening "$1"
    echo "$1 5201 $2 $3 101"
    echo "$1 5203 $2 $3 ${4:-7} 0 101"
}

closing() { echo "$1 5117 0x100 100"; }

# task JOB START END NAME [KFLOPS]: on worker 0.
task() {
    printf '%s 512b %s 99 :%s\n' "$2" "$1" "$4"
    cat <<END
$2 5102 $1 0 0 0
$2 513e 0 8 0xabc ${5:-0} 0 0 $1
$3 5103 $1 8 0xabc 0 100 :cpu0
END
}

# noise SEED COUNT: records of StarPU's codes, with nonsense for words and times a little mixed up.
noise() {
    awk -v seed="$1" -v count="$2" 'BEGIN {
        srand(seed)
        n = split("0 0 0 0 1 1 1 2 3 12 99 100 100 101 256 257 -1 0x7f0000001000", words)
        m = split("I|Idle|a b|\"|a\\x0ab\\|#|\\xff\\xc3||</script>|worker 0|%s", texts, "|")
        for (i = 1; i <= count; i++) {
            code = rand() < 0.8 ? 20736 + int(rand() * 141) : 20996 + int(rand() * 32)
            if (rand() < 0.1) code = 20738 + int(rand() * 2)
            printf "%d %x", 100000 + i * 100 + rand() * rand() * 90000, code
            for (k = int(rand() * rand() * 11); k >= 0; k--) printf " %s", words[1 + int(rand() * n)]
            print rand() < 0.15 ? " :" texts[1 + int(rand() * m)] : ""
        }
    }'
}
