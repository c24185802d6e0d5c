/* Holds every size, offset and constant of papi.h against a table in data/papi-abi, which was
 * measured on the original. It is built once for each table. */
#include <string.h>

#include "papi_support.h"

struct fact {
    const char *name;
    long long ours;
    long long theirs;
};

static long long first_set_bit(const void *object, size_t size)
{
    for (size_t bit = 0; bit < 8 * size; bit++)
        if (((const unsigned char *)object)[bit / 8] >> bit % 8 & 1)
            return (long long)bit;
    return -1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define SIZE(type, size) { "sizeof " #type, sizeof(type), size },
#define FIELD(type, field, offset, size)                                                           \
    { #type "." #field, offsetof(type, field), offset },                                           \
        { "sizeof " #type "." #field, sizeof(((type *)0)->field), size },
#define BIT(type, field, byte, bit)                                                                \
    { #type "." #field, first_set_bit(&(type){ .field = 1 }, sizeof(type)), 8LL * byte + bit },
#define CONSTANT(name, value) { #name, name, value },

TEST(the_header_matches_the_table)
{
    const struct fact facts[] = {
#include ABI_FACTS
    };
    int mismatches = 0;

    for (size_t i = 0; i < LENGTH(facts); i++) {
        /* 7.1 shares 7.0's table, and differs in nothing else. */
        bool is_version = strncmp(facts[i].name, "PAPI_VER", 8) == 0 && facts[i].name[8] != 'B';

        if (facts[i].ours !=
            facts[i].theirs + (is_version && TALLY_PAPI_ABI == 701 ? 1 << 16 : 0)) {
            print_error("%s is %lld, not %lld\n", facts[i].name, facts[i].ours, facts[i].theirs);
            mismatches++;
        }
    }
    assert_true(LENGTH(facts) > 600);
    assert_int_equal(mismatches, 0);
}
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

/* A library built for a larger struct would write past this one. */
TEST(the_library_matches_the_header)
{
    static struct {
        PAPI_event_info_t info;
        char guard;
    } padded = { .guard = 'g' };

    init();
    papi_ok(PAPI_get_event_info(PAPI_TOT_INS, &padded.info));
    assert_int_equal(padded.guard, 'g');
    assert_int_equal(padded.info.event_type, PAPI_PRESET_BIT_INS);
    assert_int_equal(PAPI_get_component_info(0)->default_domain, PAPI_DOM_USER);
    assert_true(PAPI_get_component_info(0)->inherit);
    PAPI_shutdown();
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_header_matches_the_table),
                                        cmocka_unit_test(the_library_matches_the_header) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
