/* Derived events, over counts that a made-up kernel supplies. */
#include <stdio.h>
#include <string.h>

#include "fake_kernel.h"
#include "support.h"

static const struct tally_event *terms[2];

static void make_machine(void)
{
    fake_kernel_install();
    assert_ok(tally_event_find(&terms[0], "page-faults"));
    assert_ok(tally_event_find(&terms[1], "minor-faults"));
}

/* With N0 at 1,000,000,007 and N1 at 12. */
static struct tally_value evaluate(const char *formula)
{
    const struct tally_event *events[3] = { terms[0], terms[1] };
    struct tally_value values[3];
    struct tally_set *set;

    assert_ok(tally_event_derive(&events[2], "mine", formula, terms, 2));
    assert_ok(tally_set_open_events(&set, events, 3, NULL));
    fake_publish(1000, 1000);
    assert_ok(tally_set_start(set));
    fake_events[0].count += 1000000007;
    fake_events[1].count += 12;
    fake_publish(2000, 2000);
    assert_ok(tally_set_stop(set, values));
    tally_set_close(set);
    return values[2];
}

ISOLATED_TEST(formulas_give_the_right_values)
{
    static const struct {
        const char *formula;
        int64_t value;
    } cases[] = {
        { "N0 - N1 - 1", 999999994 },     { "n0+4*N1", 1000000055 },
        { "(N0 + 4) * N1", 12000000132 }, { "N0|N1|3|*|-|", 999999971 },
        { "N1 - N0", -999999995 },        { "N0 * N0 + N1", 1000000014000000061 },
        { "N0 / N1", 83333333 },          { "N1 / 8 * 100", 150 },
        { "0.5 * {minor-faults}", 6 },
    };

    make_machine();
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(evaluate(cases[i].formula).count, cases[i].value);
    assert_int_equal(evaluate("N0 / (N1 - 12)").quality, TALLY_UNMEASURED);
    assert_int_equal(evaluate("N0 * N0 * N0").quality, TALLY_UNMEASURED);

    const struct tally_event *event;
    assert_ok(tally_event_derive(&event, "mine", "N0 * 2.3 / 1e-12", terms, 2));
    assert_string_equal(tally_event_formula(event), "N0|2.3|*|1e-12|/|");
}

ISOLATED_TEST(bad_formulas_say_where)
{
    static const char *const cases[][2] = {
        { "", "ends where an event" },
        { "N0 +", "ends where" },
        { "N0 N1", "'N1' where an operator" },
        { "(N0", "or )" },
        { "N2", "only 2 events" },
        { "N0|N1|", "an operator" },
        { "N0|+|", "'+|'" },
        { "7", "no event in it" },
        { "{nothing}", "'nothing'" },
    };
    const struct tally_event *event;
    char deep[4096];

    make_machine();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(tally_event_derive(&event, "mine", cases[i][0], terms, 2) < 0);
        assert_contains(tally_last_error(), cases[i][1]);
    }
    memset(deep, '(', sizeof deep - 1);
    deep[sizeof deep - 1] = '\0';
    assert_fails(tally_event_derive(&event, "mine", deep, terms, 2), TALLY_EINVAL, "64 deep");
    for (size_t i = 0; i < sizeof deep - 1; i++)
        deep[i] = "N0+"[i % 3];
    assert_fails(tally_event_derive(&event, "mine", deep, terms, 2), TALLY_EINVAL, "255 steps");
}

/* Whatever parses means the same again from the postfix that the library gives for it. */
ISOLATED_TEST(random_formulas_survive_a_round_trip)
{
    static const char *const pieces[] = { "N0", "N1", "3", "2.5", "+", "-", "*", "/", "(", ")" };
    uint64_t seed = 3;
    int parsed = 0;

    make_machine();
    for (int round = 0; round < 30000; round++) {
        const struct tally_event *event;
        const struct tally_event *again;
        char text[64] = "";

        for (uint32_t count = 1 + next_random(&seed) % 7; count > 0; count--)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s ",
                     pieces[next_random(&seed) % LENGTH(pieces)]);
        if (tally_event_derive(&event, "mine", text, terms, 2) < 0)
            continue;

        const struct tally_event *used[2] = { tally_event_term(event, 0),
                                              tally_event_term(event, 1) };
        assert_ok(
            tally_event_derive(&again, "mine", tally_event_formula(event), used, used[1] ? 2 : 1));
        assert_ptr_equal(again, event);
        parsed++;
    }
    assert_true(parsed > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(formulas_give_the_right_values),
        ISOLATED(bad_formulas_say_where),
        ISOLATED(random_formulas_survive_a_round_trip),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
