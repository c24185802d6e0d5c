#include "pmu_tables/tables.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "base/util.h"

static const struct entry {
    const char *name;
    const char *ids;
    const char *tables;
    const char *title;
} entries[] = {
#define ROW(...) { __VA_ARGS__ },
#include "cpus.inc"
#undef ROW
};

static const struct {
    const char *name;
    const char *text;
} tables[] = {
#define TABLE(name, text) { name, text },
#include "cpu_tables.inc"
#undef TABLE
};

enum {
    WORD_MAX = 64,
    TABLES_MAX = 16
};

static bool take_word(char word[WORD_MAX], const char **words)
{
    size_t length = strcspn(*words, " ");

    text_copy(word, length < WORD_MAX ? length + 1 : WORD_MAX, *words);
    *words += length + strspn(*words + length, " ");
    return length > 0;
}

static const char *text_of(const char *table)
{
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (strcmp(tables[i].name, table) == 0)
            return tables[i].text;
    return "";
}

static const char *take_field(char **line)
{
    return *line ? strsep(line, "\t") : "";
}

static void add_rows(struct cpu_model *model, char *text)
{
    while (*text) {
        char *line = strsep(&text, "\n");
        struct cpu_row *row = &model->rows[model->row_count++];

        row->kind = take_field(&line);
        row->name = take_field(&line);
        row->definition = take_field(&line);
        row->remark = take_field(&line);
        row->aliases = take_field(&line);
    }
}

/* One allocation has the rows, and then their text. */
static struct cpu_model *parse(const struct entry *entry)
{
    const char *texts[TABLES_MAX];
    const char *names = entry->tables;
    char name[WORD_MAX];
    size_t count = 0;
    size_t row_count = 0;
    size_t size = 1;

    while (count < TABLES_MAX - 1 && take_word(name, &names))
        texts[count++] = text_of(name);
    texts[count++] = text_of("all");
    for (size_t i = 0; i < count; i++) {
        size += strlen(texts[i]);
        for (const char *at = texts[i]; (at = strchr(at, '\n')); at++)
            row_count++;
    }

    struct cpu_model *model = malloc(sizeof *model + row_count * sizeof *model->rows + size);
    if (!model)
        return NULL;
    *model = (struct cpu_model){ entry->name, entry->title };

    char *text = (char *)(model->rows + row_count);
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, texts[i]);
    add_rows(model, text);
    return model;
}

static const struct cpu_model *model_at(size_t index)
{
    static struct cpu_model *_Atomic models[LENGTH(entries)];
    struct cpu_model *earlier = NULL;

    if (!models[index]) {
        struct cpu_model *model = parse(&entries[index]);

        if (!atomic_compare_exchange_strong(&models[index], &earlier, model))
            free(model);
    }
    return models[index];
}

static bool has_id(const struct entry *entry, const char *id)
{
    char pattern[WORD_MAX];

    /* fnmatch() is slow, and the make tells most rows apart. */
    if (entry->ids[0] != '*' && strncmp(entry->ids, id, 3) != 0)
        return false;
    for (const char *patterns = entry->ids; take_word(pattern, &patterns);)
        if (fnmatch(pattern, id, 0) == 0)
            return true;
    return false;
}

const struct cpu_model *cpu_model_of_id(const char *id)
{
    size_t index = 0;

    while (index + 1 < LENGTH(entries) && !has_id(&entries[index], id))
        index++;
    return model_at(index);
}

const struct cpu_model *cpu_model_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(entries); i++)
        if (text_same(entries[i].name, name))
            return model_at(i);
    return NULL;
}

const char *cpu_model_name(size_t index)
{
    return index < LENGTH(entries) ? entries[index].name : NULL;
}

const struct cpu_row *cpu_find_row(const struct cpu_model *model, const char *name,
                                   const struct cpu_row *previous)
{
    const struct cpu_row *end = model->rows + model->row_count;

    for (const struct cpu_row *row = previous ? previous + 1 : model->rows; row < end; row++)
        if (text_lower(row->name[0]) == text_lower(name[0]) && text_same(row->name, name))
            return row;
    return NULL;
}

const struct cpu_row *cpu_find_event(const struct cpu_model *model, const char *name)
{
    const struct cpu_row *row = cpu_find_row(model, name, NULL);

    return row && strcmp(row->kind, "event") == 0 && row->definition[0] != '-' ? row : NULL;
}
