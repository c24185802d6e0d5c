#!/bin/sh
# 256 ranks on one machine, with no privilege and the usual limits of a batch system.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
drop_privilege

# Each runs for only 40 ms, which the usual rate could not divide between its functions.
for rank in $(seq 0 255); do
    # shellcheck disable=SC2086 # the wrapper is several words
    as_rank "$rank" 256 env OMPI_COMM_WORLD_LOCAL_SIZE=256 prlimit --memlock=65536 --nofile=1024 \
        $wrapper "$TALLY" record -F 499 -o r -- "$PROFILED" 8 shares 2>>errors &
done
wait
check [ ! -s errors ]
read_profile
check json report '.rank_count == 256'
check takes hot $((256 * 24))
check takes warm $((256 * 16))
check json report '[.functions_by_rank[] | select(.name == "hot")] | length == 256'
check json report '.complete_stacks > 0.97'
finish
