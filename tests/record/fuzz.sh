#!/bin/sh
# fuzz.sh LIBFUZZER_OPTION...: runs the fuzzer of reports from the stored inputs. What it finds is left
# in the folder that this was started in.
found=$PWD
. "$(dirname "$0")/common.sh"

mkdir seeds
for file in "$here"/stored/version-1/*.gz; do
    gzip -dc "$file" >whole
    for block in 0 1 2 3; do
        dd if=whole bs=2048 skip=$((block * 32)) count=1 2>/dev/null
    done >"seeds/${file##*/}"
done
cat >seeds/papi <<'END'
{"run":"a","event_definitions":{"PAPI_TOT_INS":{"type":"delta"},"PAPI_TOT_CYC":{"type":"instant","scope":"machine"}},
"threads":{"0":{"regions":{"0":{"name":"a","parent_region_id":"-1","real_time_nsec":"90","PAPI_TOT_INS":{"region_value":"5"}},
"1":{"name":"a","parent_region_id":"0","real_time_nsec":"9","PAPI_TOT_INS":"1","PAPI_TOT_CYC":"2"}}},"1":{"regions":{}}}}
END

"$BIN/fuzz_report" -close_fd_mask=2 -timeout=20 -max_len=12288 -artifact_prefix="$found/" \
    -print_final_stats=1 "$@" seeds >/dev/null
