#!/bin/sh
# The source pcp on the real libpcp, and on a pmcd of this test's own, with a socket in its folder.
# PCP_DIR names a tree in which Performance Co-Pilot is unpacked and not installed.
# shellcheck source=../cli/common.sh
. "$(dirname "$0")/../cli/common.sh"

root=${PCP_DIR:-}
unset PCP_DIR
[ -r "$root/etc/pcp.conf" ] || skip "Performance Co-Pilot is not installed"
setting() { sed -n "s|^$1=|$root|p" "$root/etc/pcp.conf"; }
programs=$(setting PCP_BINADM_DIR)
agents=$(setting PCP_PMDASADM_DIR)
[ -x "$programs/pmcd" ] || skip "pmcd is not installed"

mkdir perfevent
cat >pcp.conf <<EOF
PCP_BINADM_DIR=$programs
PCP_RUN_DIR=$work
PCP_LOG_DIR=$work
PCP_TMP_DIR=$work
PCP_TMPFILE_DIR=$work
PCP_VAR_DIR=$work
PCP_PMDAS_DIR=$work
PCP_SYSCONF_DIR=$work
PCP_SASLCONF_DIR=$work
PCP_TLSCONF_PATH=$work/none
PCP_USER=$(id -un)
PCP_GROUP=$(id -gn)
EOF
cat >names <<'EOF'
root { pmcd sample perfevent }
pmcd { pid 2:0:23 seqnum 2:0:24 }
sample { milliseconds 29:0:3 bin 29:0:6 ten 29:0:26 text 29:0:31 }
perfevent { version 127:0:0 active 127:0:1 hwcounters 127:*:* derived 127:*:* }
EOF
cat >pmcd.conf <<EOF
pmcd 2 dso pmcd_init $agents/pmcd/pmda_pmcd.so
sample 29 pipe binary $agents/sample/pmdasample -d 29 -U $(id -un) -l $work/sample.log
perfevent 127 pipe binary $agents/perfevent/pmdaperfevent -d 127 -U $(id -un) -l $work/perfevent.log
[access]
disallow ".*" : all;
EOF
printf '[perf]\nperf::PERF_COUNT_SW_CPU_CLOCK cpu\n' >perfevent/perfevent.conf

LD_LIBRARY_PATH=$(setting PCP_LIB_DIR)
export PCP_CONF="$work/pcp.conf" PMCD_SOCKET="$work/socket" LD_LIBRARY_PATH

start_daemon() {
    PMCD_ROOT_AGENT=0 "$programs/pmcd" -f -A -U "$(id -un)" -c pmcd.conf -n names -l pmcd.log -x pmcd.log \
        -s "$PMCD_SOCKET" -i 127.0.0.1 -p 0 &
    daemon=$!
    wait_until "$TALLY" stat -e pcp:::pmcd.pid true
}
stop_daemon() { kill "$daemon" && wait "$daemon"; }
trap 'stop_daemon 2>/dev/null; rm -rf "$work"' EXIT

refuses "start pmcd" stat -e pcp:::sample.ten true
start_daemon

run "$TALLY" stat --json -o counts -e pcp:::sample.milliseconds,pcp:::sample.bin:bin-300,pcp:::sample.ten sleep 0.2
check exits 0
check between "$(value_of counts 0)" 200 60000
check json counts '.events[1].value == 300 and .events[2].value == 10'
refuses "as in :bin-100" stat -e pcp:::sample.bin true
refuses "no instance 'bin-1'" stat -e pcp:::sample.bin:bin-1 true
refuses "not a number" stat -e pcp:::sample.text true
refuses "pminfo" stat -e pcp:::sample true
refuses "pminfo" stat -e pcp:::sample.none true

# The agent has counters only where it may count whole CPUs.
run "$BIN/papi_native_avail"
check has out "pcp:::perfevent.active"
check lacks out "pcp:::perfevent.version"
clock=$(grep -o 'perfevent\.hwcounters\.[A-Za-z_]*CPU_CLOCK\.value[:cpu0-9]*' out | head -n 1)
if "$TALLY" stat -a -e cpu-clock -o clock true && lacks clock accounting; then
    run "$TALLY" stat --json -o counts -e "pcp:::$clock" sleep 0.2
    check between "$(value_of counts 0)" 200000000 60000000000
    run "$BIN/papi_command_line" "$clock"
    check exits 0
fi

# The command waits while pmcd is restarted.
mkfifo started go
"$TALLY" stat -o lost -e pcp:::sample.milliseconds -- sh -c 'echo >started; read -r _ <go' &
counting=$!
read -r _ <started
stop_daemon
start_daemon
echo >go
wait "$counting"
check has lost "pmcd was restarted"
finish
