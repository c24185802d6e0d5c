#!/bin/sh
# Damaged files, wrong files, wrong arguments, and outputs that cannot be written.
. "$(dirname "$0")/common.sh"

mkdir run
"$BIN/generate" run 2 2 100 3
good=run/prof_file_user_0 other=run/prof_file_user_1
size=$(wc -c <$good) header=204
converts run
mv o earlier

# ---- Damage ----

# same_when_packed FILE OTHER...: a compressed file's size is not known until its end is read.
same_when_packed() {
    file=$1
    shift
    case $file in packed) return ;; esac
    mv "$file" plain
    gzip -1 <plain >"$file"
    rm -rf of_packed
    "$TALLY" convert -o of_packed "$file" "$@" 2>&1 | sed 's/ (once unpacked)//' >packed_err
    mv plain "$file"
    check diff err packed_err
    check diff -r o of_packed
}

# salvages WORDS TASKS_AT_LEAST FILE...
salvages() {
    words=$1 least=$2
    shift 2
    rm -rf o
    run "$TALLY" convert -o o "$@"
    check exits 1
    check has err "$words"
    check is_valid o
    check [ "$(wc -l <o/distrib.data)" -ge "$least" ]
    same_when_packed "$@"
}

# overwrite FILE OFFSET: with standard input.
overwrite() { dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

head -c $((size / 2)) $good >short
salvages "short: truncated at offset $((size / 2))" 145 short $other
head -c $((size - 40)) $good >short
salvages "short: truncated at offset $((size - 40))" 200 short $other
head -c $((header + 64)) $good >short
salvages "short: left out" 100 short $other

cp $good holed
head -c 4096 /dev/zero | overwrite holed 100000
salvages 'holed: damaged at offset ' 198 holed $other
{ head -c 100001 $good && tail -c +100008 $good; } >shifted
salvages 'shifted: damaged at offset' 199 shifted $other
{ cat $good && head -c 5000 /dev/zero; } >padded
salvages "padded: damaged at offset $size" 200 padded $other
cat $good $other >joined
salvages "joined: damaged at offset $size" 100 joined
check lines distrib.data . 100

# The last byte but two of the third record's time: the record goes, and not the time scale.
cp $good late
printf '\001' | overwrite late $((header + 40 + 80 + 5))
salvages "late: damaged at offset $((header + 120))" 200 late $other
check [ "$(tail -n 1 o/paje.trace | cut -f 2)" = "$(tail -n 1 earlier/paje.trace | cut -f 2)" ]

# damaged OFFSET LENGTH: with zeros there, every other message is where it was.
damaged() {
    cp $good zeroed
    head -c "$2" /dev/zero | overwrite zeroed "$1"
    salvages 'zeroed: damaged at offset' 200 zeroed $other
    check cmp earlier/comms.rec o/comms.rec
}
barrier=$((header + 40 + 2 * (80 + 40) + 48))
damaged $barrier 64
damaged $((barrier + 24)) 100
damaged $((barrier + 40)) 100
damaged $((header - 16)) 16
damaged 4 8
# The second worker's declaration: its thread is known again from the next event.
damaged $((header + 160)) 24
check lines paje.trace '0_w1 WS Sc$' 50

for packer in gzip zstd; do
    $packer -1 <$good >whole
    head -c $(($(wc -c <whole) * 3 / 4)) whole >packed
    salvages 'the compressed data ends early' 130 packed $other
done
# The last eight bytes of gzip are a checksum and the size.
gzip -1 <$good >whole
{ head -c -8 whole && printf 'mismatch'; } >packed
run "$TALLY" convert packed $other -o o
check exits 1
check has err 'the gzip data is damaged'

# After a good part comes a block with a match of 258 bytes at a distance that does not exist. No byte
# of that match is part of the trace.
python3 -c 'import sys, zlib
packer = zlib.compressobj(wbits=31)
good = packer.compress(sys.stdin.buffer.read()) + packer.flush(zlib.Z_SYNC_FLUSH)
sys.stdout.buffer.write(good + bytes([0x1a, 0x7d]) + bytes(64))' <$good >packed
run "$TALLY" convert packed $other -o o
check exits 1
unpacked=$(sed -n 's/.*at offset \([0-9]*\) .*the gzip data is damaged/\1/p' err)
check [ "$unpacked" -le "$size" ]
check [ "$unpacked" -ge $((size - 8192)) ]

{ opening 0 && task 1 10 20 first && echo '30 5102 2 0 0 0'; } | trace killed
converts killed
check has err 'note: killed ends before its workers do: the run was killed'
check lines tasks.rec StartTime 2
printf '%s\n' '0 5100 0x101 0 0 1 0 0 200' '0 5100 0x101 1 0 1 0 0 200' '1 5101 200 0' \
    '1 5101 200 1' '2 5117 0x101 200' | trace streams
converts streams
check is_quiet
{ opening 0 && printf '%s000000000 5164 100\n' 1 121 1 121 122 && closing 123000000000; } | trace stopped_a_while
converts stopped_a_while
check lines paje.trace 'WS Sc$' 5
{ opening 0 && echo '1 fffe 1 99'; } | trace paused
converts paused
check is_quiet

# ---- Refusals leave everything as it was ----

cp -r earlier kept
is_untouched() { diff -r earlier kept; }

keeps_and_refuses() {
    words=$1
    shift
    refuses "$words" convert -o kept "$@"
    check is_untouched
}

: >empty
head -c $header $good >header_only
head -c 24 $good >stub
seq 1000 >text
gzip <text >text.gz
tar cf archive run
mkdir vacant
{ mpi_opening 0 1 2 12345; } | trace stranger
{ mpi_opening 0 1 3 1700000000; } | trace wider
keeps_and_refuses 'rank 0 is given twice' run $good
keeps_and_refuses 'are of different runs' $good stranger
keeps_and_refuses 'are of different runs' $good wider
keeps_and_refuses 'killed: has no MPI rank' $good killed
keeps_and_refuses 'killed is given twice' killed killed
keeps_and_refuses 'empty: the file is empty' $good empty
keeps_and_refuses 'header_only: no events: the file has only a header' header_only
keeps_and_refuses 'stub: no events' stub
keeps_and_refuses 'absent: No such file' $good absent
keeps_and_refuses 'text: not an FxT trace' text
keeps_and_refuses 'text.gz: not an FxT trace' text.gz
keeps_and_refuses 'zero: not an FxT trace' /dev/zero
keeps_and_refuses 'it is a tar archive' archive
keeps_and_refuses 'it is a Paje trace already' earlier/paje.trace
keeps_and_refuses 'vacant has no file named rank-*.tally, rank_* or prof_file_*' vacant
keeps_and_refuses 'name the trace files'
keeps_and_refuses '--only needs a value' run --only
keeps_and_refuses '-o needs a value' run -o --no-bus
keeps_and_refuses "there is no output 'page'" run --only page
keeps_and_refuses "'soon' is not a time" run --from soon
keeps_and_refuses "'1,5' is not a time" run --until 1,5
keeps_and_refuses '--from is later than --until' run --from 2 --until 1
keeps_and_refuses "'0' is not a number" run --threads 0
refuses 'No such file' convert absent -o new
check [ ! -e new ]

# ---- starpu_fxt_tool's command line ----

tool=$BIN/starpu_fxt_tool
tool_refuses() {
    words=$1
    shift
    run "$tool" -d kept "$@"
    check exits 125
    check has err "$words"
    check is_untouched
}

for flag in -i -o -d; do
    tool_refuses "$flag needs a value" -i $good $flag
    tool_refuses "$flag needs a value" $flag -c -i $good
done
for words in -h --help -v --version ''; do
    # shellcheck disable=SC2086
    run "$tool" $words
    check exits 77
    check [ -s err ]
    check [ ! -s out ]
done
run "$tool" -no-such-flag -i $good $other -d deep/er -o my.trace stray
check exits 0
check has err 'there is no option -no-such-flag'
check has err 'stray is ignored'
check cmp deep/er/my.trace earlier/paje.trace

# ---- Outputs ----

cp $good copy
ln copy hard
ln -s copy soft
for name in copy hard soft; do
    tool_refuses 'it is the input copy' -i copy -o "$PWD/$name"
done
check cmp copy $good
tool_refuses 'two outputs would go there' -i $good -o ./tasks.rec
tool_refuses '/dev/full: No space left' -i $good -o /dev/full
tool_refuses 'Is a directory' -i $good -o "$PWD/vacant"
tool_refuses 'No such file' -i $good -o no/such/folder
refuses 'Not a directory' convert run -o text/below

for blocks in 1 100 300; do
    run sh -c "ulimit -f $blocks && \"\$TALLY\" convert run -o kept"
    check exits 125
    check has err 'File too large'
    check is_untouched
done

{ "$tool" -d kept -i run/* -o /dev/stdout 2>err; echo $? >out; } | true
check grep -x 125 out
check has err 'Broken pipe'
check is_untouched

# The tool waits for someone to read its last output, and is stopped there.
mkdir stopped
mkfifo stopped/trace.html
"$TALLY" convert run -o stopped &
has_all_temporaries() { [ "$(find stopped -name '.tally-*-*' | wc -l)" = 10 ]; }
wait_until has_all_temporaries
kill $!
wait
check [ "$(ls -A stopped)" = trace.html ]

# A link stays a link, and a private file private.
mkdir linked
: >elsewhere
chmod 600 elsewhere
ln -s ../elsewhere linked/dag.dot
ln -s ../not_yet linked/paje.trace
run "$TALLY" convert run -o linked
check cmp not_yet earlier/paje.trace
check cmp elsewhere earlier/dag.dot
check [ "$(stat -c %a elsewhere)" = 600 ]

# A closed stdout cannot be written, and messages for a closed stderr go into no file.
ln -s /proc/self/fd/1 own_stdout
"$tool" -d kept -i $good -o "$PWD/own_stdout" >&- 2>err
check has err 'cannot write'
check [ -L own_stdout ]
check is_untouched
converts $good
"$TALLY" convert $good -o mute <&- >&- 2>&-
check diff -r o mute

mkdir closed
chmod 555 closed
as_user=
[ "$(id -u)" = 0 ] && as_user='setpriv --bounding-set -dac_override'
run $as_user "$TALLY" convert run -o closed
check exits 125
check has err 'closed/: Permission denied'

# ---- Progress is for terminals ----

# Both are fed until the one on a terminal shows progress. The other has then run for longer.
mkfifo to_plain to_terminal
"$TALLY" convert to_plain -o plain 2>plain_messages &
exec 3>to_plain
cat $good >&3
script -qfc '"$TALLY" convert to_terminal -o o' /dev/null </dev/null >screen 3>&- &
exec 4>to_terminal
cat $good >&4
feed_and_look() {
    head -c 300000 /dev/zero >&4
    head -c 300000 /dev/zero >&3
    has screen 'Scanning: '
}
wait_until feed_and_look
exec 3>&- 4>&-
wait
check has plain_messages damaged
check lacks plain_messages Scanning
finish
