#!/bin/sh
# Time off the CPU has its cause and its stack, and time in the kernel the stack that caused it.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

profile -- "$PROFILED" 150 sleeping locking piping child
check waits sleeping sleep 150
check waits wait_for_lock lock 150
check waits piping I/O 150
# The child computes, and so takes as long as the machine's load makes it.
check waits child child 150 '.elapsed * 1000 - 2 * 150'

# Nothing else runs meanwhile, so this wait is not a helper's.
for last in "'$PROFILED' 200 sleeping; exit" "exec '$PROFILED' 200 sleeping"; do
    profile -- sh -c "'$PROFILED' 40 shares; $last"
    check json report '.blocked[0] | .name == "sleeping" and .idle_time == 0'
done

# Each of these waits is shorter than the time between two looks.
profile -- "$PROFILED" 400 napping
check waits napping sleep 400

# A wait that was missed, and is not that short, is not charged to those after it.
profile -- "$PROFILED" 24 pausing pausing
check waits napping sleep 192 '.blocked_time * 1000 - 8 * 24 + 40'

# The kernel does not show the frame pointer of a blocked thread.
profile -- "$BIN/profiled_with_frames" 100 sleeping
check waits sleeping sleep 100
check has_stack '^_start;.*;main;sleeping;'

profile -- "$PROFILED" 60 crowding
check takes in_turns 180
check json report '.runnable_time > 0.25'

profile -F 2000 -- "$PROFILED" 100 reading shares
check takes_in_all reading 100
check json report '.kernel_time > 0.05'
check takes hot 300
finish
