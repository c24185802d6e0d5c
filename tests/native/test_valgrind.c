/* Run under valgrind, which would end the program at an rdpmc. */
#include "fake_kernel.h"
#include "support.h"

TEST(counters_are_read_with_system_calls)
{
    int64_t count;

    fake_kernel_install();

    struct tally_set *set = must_open("cycles", NULL);
    assert_ok(tally_set_start(set));
    fake_events[0].count = 42;
    fake_publish(2000, 2000);
    assert_ok(tally_set_stop_counts(set, &count));
    assert_int_equal(count, 42);
    assert_false(tally_set_reads_in_user_space(set));
    tally_set_close(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(counters_are_read_with_system_calls) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
