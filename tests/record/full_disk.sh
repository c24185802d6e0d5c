#!/bin/sh
# On a full disk the recording stops and says so, and the program goes on.
. "$(dirname "$0")/common.sh"

mkdir small
unshare -rm mount -t tmpfs none small 2>/dev/null || skip "a small file system needs user namespaces"
run unshare -rm sh -c "mount -t tmpfs -o size=200k none small &&
    '$TALLY' record -o small/r sh -c \"'$STEPS' many=60000; echo status \\\$? >&2\"; '$TALLY' report --json small/r"
check has err "status 0"
check has err "No space left on device"
check region many '.calls > 3000'
finish
