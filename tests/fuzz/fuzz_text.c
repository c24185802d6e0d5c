/* libFuzzer's entry for what people type. $PARSER says which, and run.sh makes the machine. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <papi.h>
#include <tally/tally.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "we");

    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        err(1, "%s", path);
}

static void parse_names(const char *text, size_t size)
{
    struct tally_set_options options = { .size = sizeof options, .partial = true };
    struct tally_set *set;

    (void)size;
    tally_set_open(&set, text, &options);
    tally_set_close(set);
}

/* What Tally makes of a formula must mean the same when it is read again, as a report does. */
static void parse_formula(const char *text, size_t size)
{
    static const int64_t counts[TALLY_TERMS_MAX] = { 7, 0, INT64_MAX, -3 };
    const struct tally_event *term;
    const struct tally_event *event;
    struct tally_value value;

    (void)size;
    tally_formula_evaluate(text, counts, TALLY_TERMS_MAX, &value);
    if (tally_event_find(&term, "page-faults") == 0 &&
        tally_event_derive(&event, "own", text, &term, 1) == 0 &&
        tally_formula_evaluate(tally_event_formula(event), counts, TALLY_TERMS_MAX, &value) < 0)
        abort();
}

static void parse_definitions(const char *text, size_t size)
{
    PAPI_option_t option = { .events_file = "definitions" };

    write_file("definitions", text, size);
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_set_opt(PAPI_USER_EVENTS_FILE, &option);
    PAPI_shutdown();
}

/* The first line is the map, unless it is empty, and the rest the events. The second folder is
 * broken, so that nothing is kept and the files are read again. */
static void parse_vendors_files(const char *text, size_t size)
{
    size_t map_size = strcspn(text, "\n");
    const struct tally_event *event;

    setenv("TALLY_EVENT_PATH", "vendor:broken", 1);
    write_file("vendor/mapfile.csv", text, map_size);
    if (map_size == 0)
        remove("vendor/mapfile.csv");
    write_file("vendor/events.json", text + map_size, size - map_size);
    tally_event_find(&event, "OWN.EVENT");
}

/* The regions' events are taken, so each call reads the setting again. */
static void parse_papi_events(const char *text, size_t size)
{
    (void)size;
    tally_regions_count(NULL, 0, NULL);
    setenv("PAPI_EVENTS", text, 1);
    PAPI_hl_region_begin("never");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*parse)(const char *text, size_t size);
    } parsers[] = { { "names", parse_names },
                    { "formulas", parse_formula },
                    { "definitions", parse_definitions },
                    { "vendors", parse_vendors_files },
                    { "regions", parse_papi_events } };
    const char *chosen = getenv("PARSER");
    char *text = calloc(1, size + 1);

    if (!chosen || !text)
        errx(1, "run.sh starts this");
    memcpy(text, data, size);
    for (size_t i = 0; i < sizeof parsers / sizeof *parsers; i++)
        if (strcmp(chosen, parsers[i].name) == 0)
            parsers[i].parse(text, size);
    free(text);
    return 0;
}
