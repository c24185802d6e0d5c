#include "compat/papi/events/user_events_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/guest/guest.h"
#include "base/text/text.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/components/values.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/codes.h"
#include "compat/papi/events/user_events.h"
#include "compat/papi/events/user_events_postponed.h"
#include "compat/papi/machine/hardware.h"

enum {
    LINE_LENGTH_MAX = 16384
};

/* '#' in a formula is the CPU's cycles for each second. */
static const struct derivation {
    const char *name;
    const char *head; /* NULL if the line has the formula */
    char joiner;      /* between the events that the head does not name */
    int named;        /* by the head */
    const char *tail;
} derivations[] = {
    { "NOT_DERIVED", "N0", 0, 1, "" },     { "DERIVED_CMPD", "N0", 0, 1, "" },
    { "DERIVED_ADD", "N0", '+', 1, "" },   { "DERIVED_SUB", "N0", '-', 1, "" },
    { "DERIVED_PS", "N1*#/N0", 0, 2, "" }, { "DERIVED_ADD_PS", "(N1", '+', 2, ")*#/N0" },
    { "DERIVED_POSTFIX", NULL },           { "DERIVED_INFIX", NULL },
};

struct reader {
    bool applies; /* the section's headings name this CPU, or there were none */
    bool is_in_headings;
    int component; /* that its headings name, if there are chips */
    char chips[PAPI_2MAX_STR_LEN];
};

/* An apostrophe inside a text closes nothing. */
static bool ends_field(const char *text)
{
    text += strspn(text, " \t");
    return *text == ',' || !*text;
}

/* The next field, without its quotes; "" at the end of the line. */
static char *take_field(char **line)
{
    char *field = *line + strspn(*line, " \t");
    char quote = (char)(*field == '"' || *field == '\'' ? *field++ : '\0');
    char *out = field;
    char *at = field;

    for (; *at && (quote || *at != ','); at++) {
        if (*at == quote && at[1] == quote)
            *out++ = *at++;
        else if (*at == quote && ends_field(at + 1))
            quote = '\0';
        else
            *out++ = *at;
    }
    *line = *at ? at + 1 : at;
    *out = '\0';
    return text_trim(field);
}

static bool is_this_cpu(const char *name)
{
    for (size_t i = 0; tally_pmu_name(i); i++)
        if (text_same(name, tally_pmu_name(i)))
            return true;
    return text_same(name, "perf");
}

/* The spaces keep the number from joining its neighbours, as it would in the typo "2#". */
static void put_with_cycles(FILE *formula, const char *text)
{
    for (; *text; text++)
        if (*text == '#')
            fprintf(formula, " %d000000 ", hardware_cycle_mhz());
        else
            putc(*text, formula);
}

/* For free(), or NULL. */
static char *make_formula(const struct derivation *derivation, const char *given, size_t term_count)
{
    char *text = NULL;
    size_t size;
    FILE *formula = open_memstream(&text, &size);

    if (!formula)
        return NULL;
    put_with_cycles(formula, derivation->head ? derivation->head : given);
    for (size_t i = (size_t)derivation->named; derivation->joiner && i < term_count; i++)
        fprintf(formula, "%cN%zu", derivation->joiner, i);
    put_with_cycles(formula, derivation->tail ? derivation->tail : "");
    if ((ferror(formula) | fclose(formula)) == 0)
        return text;
    free(text);
    return NULL;
}

static const char **text_field(struct user_event *definition, const char *keyword)
{
    if (text_same(keyword, "LDESC"))
        return &definition->description;
    if (text_same(keyword, "SDESC"))
        return &definition->title;
    return text_same(keyword, "NOTE") ? &definition->note : NULL;
}

static int read_terms(const struct tally_event **terms, size_t *count,
                      struct user_event *definition, char *line)
{
    while (*line) {
        const char *field = take_field(&line);
        const char **text = text_field(definition, field);
        struct coded_event found = { 0 };

        if (text)
            *text = take_field(&line);
        if (text || !*field)
            continue;
        if (*count == TALLY_TERMS_MAX)
            return papi_fail(PAPI_ECOUNT, "it has more than %d events", TALLY_TERMS_MAX);

        int result = codes_of_name(&found.code, field);
        if (result < 0 || (result = codes_look_up(&found, found.code)) < 0)
            return result;
        if (components[found.component]->scaling == SCALE_TO_WHOLE &&
            (result = value_make_whole(&found.event)) < 0)
            return result;
        terms[(*count)++] = found.event;
    }
    return PAPI_OK;
}

static int component_of_term(const struct tally_event *event, size_t index)
{
    return component_of_event(tally_event_name(tally_event_term(event, index)), false);
}

/* A user's event is the CPU's, unless all of its terms are of one component that has sections. */
static int component_of_terms(const struct tally_event *event)
{
    int first = component_of_term(event, 0);

    for (size_t i = 1; tally_event_term(event, i); i++)
        if (component_of_term(event, i) != first)
            return COMPONENT_CPU;
    return components[first]->has_chip ? first : COMPONENT_CPU;
}

/* Takes the fields of a line after EVENT or PRESET, and changes them. */
static int define_from(char *line)
{
    struct user_event definition = {
        .name = take_field(&line), .title = "", .description = "", .note = ""
    };
    const char *kind = take_field(&line);
    const struct derivation *derivation = derivations;
    const struct tally_event *terms[TALLY_TERMS_MAX];
    size_t term_count = 0;

    while (derivation < derivations + LENGTH(derivations) && !text_same(kind, derivation->name))
        derivation++;
    if (!*definition.name || strlen(definition.name) >= PAPI_MAX_STR_LEN)
        return papi_fail(PAPI_EINVAL, "an event's name has 1 to %d bytes", PAPI_MAX_STR_LEN - 1);
    if (derivation == derivations + LENGTH(derivations))
        return papi_fail(PAPI_EINVAL, "'" NAME_FORMAT "' is no kind such as DERIVED_ADD", kind);

    const char *given = derivation->head ? "" : take_field(&line);
    int result = read_terms(terms, &term_count, &definition, line);
    if (result < 0)
        return result;
    if (derivation->head && !derivation->joiner && term_count > (size_t)derivation->named &&
        !text_same(kind, "DERIVED_CMPD"))
        return papi_fail(PAPI_EINVAL, "%s takes %d event(s)", derivation->name, derivation->named);

    char *formula = make_formula(derivation, given, term_count);
    if (!formula)
        return papi_fail_no_memory();
    result = tally_event_derive(&definition.event, definition.name, formula, terms, term_count);
    free(formula);
    if (result < 0)
        return papi_fail_native(result);
    definition.component = component_of_terms(definition.event);
    return user_events_define(&definition);
}

static void begin_heading(struct reader *reader)
{
    if (!reader->is_in_headings)
        *reader = (struct reader){ .is_in_headings = true };
}

static void read_cpus(struct reader *reader, char *names)
{
    static const char SEPARATORS[] = " \t,;:=\"'";

    begin_heading(reader);
    for (char *name; (name = strtok_r(names, SEPARATORS, &names)) && *name != '#';)
        reader->applies |= is_this_cpu(name);
}

/* Whether it is one of Tally's components, or one of PAPI's for another maker's GPUs. */
static bool is_component(const char *name)
{
    static const char *const others[] = { "rocm", "rocp_sdk", "intel_gpu" };

    for (size_t i = 0; i < LENGTH(others); i++)
        if (text_same(name, others[i]))
            return true;
    return component_named(name) != NO_COMPONENT;
}

static void read_component(struct reader *reader, const char *name, char *line)
{
    int component = component_named(name);

    begin_heading(reader);
    if (component == NO_COMPONENT || !components[component]->has_chip)
        return;
    reader->component = component;
    while (*line) {
        size_t used = strlen(reader->chips);

        snprintf(reader->chips + used, sizeof reader->chips - used, "%s,", take_field(&line));
    }
}

static int postpone(const struct reader *reader, const char *line)
{
    char start[PAPI_2MAX_STR_LEN];

    text_copy(start, sizeof start, line);
    return user_events_postpone(&(struct postponed_definition){
        take_field(&(char *){ start }), reader->component, reader->chips, line, define_from });
}

static int read_line(struct reader *reader, char *line)
{
    line = text_trim(line);

    char *unquoted = line + strspn(line, "\"'");
    if (*unquoted == '#' || !line[strspn(line, ", \t\"")])
        return PAPI_OK;
    /* However the line goes on, what follows it is not for every CPU. */
    if (text_after(unquoted, "CPU")) {
        read_cpus(reader, unquoted + strlen("CPU"));
        return PAPI_OK;
    }

    char *command = take_field(&line);
    if (is_component(command)) {
        read_component(reader, command, line);
        return PAPI_OK;
    }
    if (!text_same(command, "EVENT") && !text_same(command, "PRESET"))
        return papi_fail(PAPI_EINVAL,
                         "a line begins with CPU, EVENT or PRESET and a comma, in UTF-8; not with "
                         "'%.40s'",
                         command);
    reader->is_in_headings = false;
    if (reader->applies)
        return define_from(line);
    return reader->chips[0] ? postpone(reader, line) : PAPI_OK;
}

/* A line ends with LF, CRLF or CR. False at the end of the file. */
static bool take_line(char *line, bool *is_whole, FILE *file)
{
    size_t length = 0;
    int byte;

    while ((byte = getc(file)) > 0 && byte != '\n' && byte != '\r' && length < LINE_LENGTH_MAX - 1)
        line[length++] = (char)byte;
    line[length] = '\0';
    *is_whole = byte == EOF || byte == '\n' || byte == '\r';
    if (byte == '\r' && (byte = getc(file)) != '\n')
        ungetc(byte, file);
    return length > 0 || byte != EOF;
}

static int read_file(FILE *file, const char *path, bool warns)
{
    struct reader reader = { .applies = true };
    char line[LINE_LENGTH_MAX];
    char first_fault[PAPI_HUGE_STR_LEN];
    int first_result = PAPI_OK;
    int faults = 0;
    bool is_whole;

    for (size_t number = 1; take_line(line, &is_whole, file); number++) {
        papi_begin_quiet();

        int result = is_whole ? read_line(&reader, line)
                              : papi_fail(PAPI_EINVAL,
                                          "the line is not UTF-8 text of less than %d bytes; the "
                                          "rest of the file is not read",
                                          LINE_LENGTH_MAX);
        papi_end_quiet();
        if (result == PAPI_OK)
            continue;
        if (warns)
            fprintf(stderr, "PAPI Error: %s:%zu: %s\n", path, number, papi_last_detail());
        if (faults++ == 0) {
            first_result = result;
            snprintf(first_fault, sizeof first_fault, "%.200s:%zu: %s", path, number,
                     papi_last_detail());
        }
        if (!is_whole)
            break;
    }
    return faults && !warns ? papi_fail(first_result, "%s", first_fault) : PAPI_OK;
}

int user_events_load(const char *path, bool warns)
{
    GUEST_CALL;
    FILE *file = fopen(path, "re");
    int result = file ? read_file(file, path, warns) : PAPI_OK;
    bool is_unreadable = !file || ferror(file);

    if (is_unreadable && warns)
        fprintf(stderr, "PAPI Error: cannot read %s: %s\n", path, strerror(errno));
    else if (is_unreadable)
        result = papi_fail(PAPI_ESYS, "cannot read %.200s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return result;
}

void user_events_load_from_environment(void)
{
    static const char *const settings[] = { "PAPI_CSV_EVENT_FILE", "PAPI_USER_EVENTS_FILE" };

    for (size_t i = 0; i < LENGTH(settings); i++) {
        const char *path = secure_getenv(settings[i]);

        if (path && *path)
            user_events_load(path, true);
    }
}
