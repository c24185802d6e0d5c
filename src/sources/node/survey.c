#include "sources/node/survey.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

struct survey {
    struct findings *findings;
    unsigned number;
    int error;
    bool has_run_out;

    struct name_list *lists;
    size_t list_count;
    char **texts;
    size_t text_count;
};

PRINTF_LIKE(2, 0)
static const char *format_text(struct survey *survey, const char *format, va_list arguments)
{
    char *text;

    if (!ARRAY_MAKE_ROOM(survey->texts, survey->text_count) ||
        vasprintf(&text, format, arguments) < 0) {
        survey->has_run_out = true;
        return "";
    }
    return survey->texts[survey->text_count++] = text;
}

/* The text that the enclosing function's variable arguments describe. */
#define FORMAT_ARGUMENTS(text, survey, format)                                                     \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = format_text(survey, format, arguments);                                           \
        va_end(arguments);                                                                         \
    } while (0)

const char *survey_text(struct survey *survey, const char *format, ...)
{
    const char *text;

    FORMAT_ARGUMENTS(text, survey, format);
    return text;
}

struct name_list survey_list(struct survey *survey, const char *path, ...)
{
    struct name_list list = { 0 };
    const char *folder;

    FORMAT_ARGUMENTS(folder, survey, path);
    if (!ARRAY_MAKE_ROOM(survey->lists, survey->list_count) ||
        sys_ran_out(sys_list(&list, "%s", folder)))
        survey->has_run_out = true;
    else
        survey->lists[survey->list_count++] = list;
    return list;
}

void survey_explain(struct survey *survey, int error, const char *reason)
{
    survey->error = fail(error, "%s", reason);
}

/* One allocation has the finding and its strings. */
static struct finding *copy(struct probe probe, const char *name)
{
    const char **strings[] = { &name,       &probe.description, &probe.unit,
                               &probe.note, &probe.path,        &probe.key };
    size_t size = sizeof(struct finding);

    for (size_t i = 0; i < LENGTH(strings); i++)
        size += *strings[i] ? strlen(*strings[i]) + 1 : 0;

    struct finding *finding = malloc(size);
    if (!finding)
        return NULL;

    char *room = (char *)(finding + 1);
    for (size_t i = 0; i < LENGTH(strings); i++) {
        const char *original = *strings[i];

        if (original) {
            *strings[i] = room;
            room = stpcpy(room, original) + 1;
        }
    }
    *finding = (struct finding){ .name = name, .probe = probe };
    return finding;
}

static void add_named(struct survey *survey, struct probe probe, const char *name)
{
    struct findings *findings = survey->findings;
    struct finding *earlier = name_map_get(&findings->by_name, name);

    if (survey->has_run_out || (earlier && earlier->survey_number != survey->number))
        return;

    struct finding *finding = copy(probe, name);
    if (!finding || (!earlier && !name_map_put(&findings->by_name, finding->name, finding))) {
        survey->has_run_out = true;
        free(finding);
        return;
    }
    finding->survey_number = survey->number;
    finding->probe.is_alias |= earlier != NULL;
    if (earlier) {
        finding->probe.next_part = earlier->probe.next_part;
        earlier->probe.next_part = &finding->probe;
    }
    *(findings->last ? &findings->last->next : &findings->first) = finding;
    findings->last = finding;
    findings->count++;
}

void survey_add(struct survey *survey, struct probe probe, const char *name, ...)
{
    const char *text;

    FORMAT_ARGUMENTS(text, survey, name);
    add_named(survey, probe, text);
}

void survey_add_file(struct survey *survey, struct probe probe, const char *folder,
                     const char *file, const char *name, ...)
{
    const char *text;

    if (!sys_exists("%s/%s", folder, file))
        return;
    probe.path = survey_text(survey, "%s/%s", folder, file);
    FORMAT_ARGUMENTS(text, survey, name);
    add_named(survey, probe, text);
}

/* A sum that lacks some of its parts must not stay. */
static void forget_since(struct findings *findings, struct findings before)
{
    struct finding **link = before.last ? &before.last->next : &findings->first;

    for (struct finding *finding = *link; finding; finding = finding->next)
        finding->probe.is_alias = true;
    for (struct finding *finding = *link; finding; finding = finding->next)
        if (name_map_get(&findings->by_name, finding->name) == finding)
            name_map_put(&findings->by_name, finding->name, NULL);
}

int survey_run(const struct family *family, struct findings *findings)
{
    static unsigned count;
    struct findings before = *findings;
    struct survey survey = { findings, ++count };

    family->find(&survey);
    while (survey.list_count > 0)
        name_list_free(&survey.lists[--survey.list_count]);
    while (survey.text_count > 0)
        free(survey.texts[--survey.text_count]);
    free(survey.lists);
    free(survey.texts);
    if (survey.has_run_out) {
        forget_since(findings, before);
        return fail(TALLY_ESYSTEM, "cannot look for %s's events: memory or descriptors ran out",
                    family->name);
    }
    if (findings->count > 0)
        return 0;
    return survey.error ? survey.error : fail(TALLY_EUNSUPPORTED, "%s", family->absence);
}
