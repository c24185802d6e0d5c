# shellcheck shell=sh
# What the shell tests share. They run in the test bed too, where the shell is BusyBox's.
# BIN is the folder of programs, and TALLY, LOAD and WITHOUT_PERF name three of them.

passed=0 failed=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1

# run COMMAND...: leaves its output in the files out and err, and its exit status in $status.
run() {
    last="$*"
    "$@" >out 2>err
    status=$?
}

# check COMMAND...: one assertion about the last run.
check() {
    if "$@" >/dev/null; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf 'FAILED: %s\n  after: %s (status %s)\n' "$*" "$last" "$status"
        head -n 30 out err
    fi
}

exits() { [ "$status" = "$1" ]; }
has() { grep -qF -- "$2" "$1"; }
lacks() { ! has "$@"; }
between() { awk -v x="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(x != "" && x >= low && x <= high) }'; }

# json FILE FILTER: whether jq finds the filter true. By itself, jq 1.6 succeeds on an empty file.
json() { grep -q '[^[:space:]]' "$1" && jq -e "$2" "$1"; }
value_of() { jq ".events[$2].value" "$1"; }

# refuses WORDS ARGUMENT...: tally fails on its own account, and says why.
refuses() {
    words=$1
    shift
    run "$TALLY" "$@"
    check exits 125
    check has err "$words"
}

skip() {
    echo "skipped: $1"
    exit 77
}

finish() {
    echo "$passed checks held, $failed did not"
    [ "$failed" = 0 ]
}
