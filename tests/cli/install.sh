#!/bin/sh
# An installed prefix, after it has been moved: what it exports, and building against it.
. "$(dirname "$0")/common.sh"

run cmake --install "$BIN/.." --prefix "$work/first"
mv first moved
prefix=$work/moved
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" PAPI_OUTPUT_DIRECTORY="$work"

run "$prefix/bin/tally" stat true
check exits 0
run "$prefix/bin/starpu_fxt_tool" --version
check has err 1.4.12
run "$prefix/bin/papi_version"
check exits 0
check grep -x '#define PAPI_VERSION PAPI_VERSION_NUMBER(7,2,0,0)' "$prefix/include/papi.h"

exports() { nm --defined-only --extern-only "$@" | awk 'NF == 3 && $2 != "A" { print $3 }' >out; }
count_of() { grep -cE "$1" out; }

# PAPI's 89 calls and PAPI 5's 7; its 74 routines and PAPI 5's 7. Release 6.0 has no devices.
for version in 6.0 7.0 7.1 7.2; do
    calls=96 routines=81
    [ $version = 6.0 ] && calls=93 routines=78
    exports -D "$prefix/lib/libpapi.so.$version"
    check [ "$(count_of '^PAPI_')" = $calls ]
    for spelling in '^papif_.*[a-z]$' '^papif_.*[a-z]_$' '^papif_.*__$' '^PAPIF_[A-Z_]+$'; do
        check [ "$(count_of "$spelling")" = $((routines - 1)) ]
    done
    check [ "$(grep -vcE '^(PAPI_|PAPIF_|papif_)' out)" = 0 ]
    run readelf -d "$prefix/lib/libpapi.so.$version"
    check has out "soname: [libpapi.so.$version]"
done
exports -D "$prefix/lib/libtally.so"
check [ "$(grep -vc '^tally_' out)" = 0 ]
exports "$prefix/lib/libpapi.a" "$prefix/lib/libsde.a"
check [ "$(grep -vcE '^(PAPI_|PAPIF_|papif_|tally_|papi_sde_|_sde_)' out)" = 0 ]
run readelf -d "$prefix/lib/libtally.so"
check [ "$(grep NEEDED out | grep -vcE 'libc\.so|ld-linux')" = 0 ]

# builds COMPILER ARGUMENT...: the program compiles with no warning, and succeeds.
builds() {
    rm -f program
    run "$@" -Wall -Wextra -Werror -o program
    check exits 0
    run env LD_LIBRARY_PATH="$prefix/lib" ./program
    check exits 0
}
tests=$SCRIPTS/../papi examples=$SCRIPTS/../../examples include=-I$prefix/include

# shellcheck disable=SC2046
builds cc -std=c99 -pedantic "$examples/count_papi.c" $(pkg-config --cflags --libs papi)
builds cc -std=c99 -pedantic "$include" "$examples/count.c" -L"$prefix/lib" -ltally
builds cc "$include" "$examples/count_papi.c" "$prefix/lib/libpapi.a" -pthread -ldl
builds c++ -std=c++11 "$include" "$tests/sde_user.cpp" -L"$prefix/lib" -lpapi -lsde
builds c++ "$include" "$tests/sde_user.cpp" "$prefix/lib/libsde.a" -L"$prefix/lib" -lpapi
builds c++ "$include" "$tests/sde_user.cpp" "$prefix/lib/libpapi.a" "$prefix/lib/libsde.a"
for way in -DWITH_MODULE -DWITH_F77 -DWITH_F90 -fno-underscoring -fsecond-underscore; do
    builds gfortran "$include" "$way" -Wno-unused-parameter "$tests/fortran_user.F" -L"$prefix/lib" -lpapi
done
finish
