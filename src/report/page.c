/* A report as one web page. All that it shows is data for its script, which sets text as text. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/containers/put.h"
#include "base/escape.h"
#include "base/log.h"
#include "report/formats.h"

static const char MARKUP[] =
#include "page.html.inc"
    ;
static const char SCRIPT[] =
#include "page.js.inc"
    ;

/* The data and the script take the place of this. */
static const char MARK[] = "<!-- SCRIPTS -->\n";

enum {
    SHEET_ROWS_MAX = 500,
    PAIRS_MAX = 100000,
    NAME_LENGTH_MAX = 200
};

/* A comma before all but the first. */
static const char *comma(size_t *count)
{
    return (*count)++ ? "," : "";
}

static void print_name(FILE *out, const char *name)
{
    char *cut =
        must_format("%.*s%s", NAME_LENGTH_MAX, name, strlen(name) > NAME_LENGTH_MAX ? "..." : "");

    write_json_string(out, cut);
    free(cut);
}

/* ---- The summary ---- */

/* Each column begins with its title. A number is an array of its text, to be set flush right. */
static void print_sheet(FILE *out, const struct sheet *sheet)
{
    size_t row_count = MIN(sheet->row_count, SHEET_ROWS_MAX);
    size_t column_count = 0;

    fprintf(out, "{\"title\":\"%s\",\"key\":\"%s\",\"total\":%zu,\"isOpen\":%d,\"columns\":[",
            sheet->title, sheet->key, sheet->row_count, sheet->screen_rows > 0);
    for (size_t column = 0; column < sheet_width(sheet); column++) {
        if (!sheet_shows(sheet, column, row_count))
            continue;
        fprintf(out, "%s[", comma(&column_count));
        print_name(out, sheet_heading(sheet, column)->title);
        for (size_t row = 0; row < row_count; row++) {
            const struct cell *cell = sheet_cell(sheet, row, column);

            fputc(',', out);
            if (cell->text)
                print_name(out, cell->text);
            else
                fprintf(out, "[\"%s\"]", cell_describe(*cell).text);
        }
        fputc(']', out);
    }
    fputs("]}", out);
}

static void print_summary(FILE *out, const struct document *document)
{
    const char *marks = explain_marks(document);
    size_t count = 0;

    fputs("\"title\":", out);
    write_json_string(out, document->title);
    fprintf(out, ",\"subtitle\":\"%s\",\"marks\":\"%s\"", document->subtitle, marks ? marks : "");
    print_json_texts(out, "findings", &document->findings);
    print_json_texts(out, "notes", &document->notes);
    fputs(",\n\"sheets\":[", out);
    BUFFER_FOR_EACH (struct sheet *, sheet, &document->sheets) {
        if ((*sheet)->row_count == 0)
            continue;
        fputs(comma(&count), out);
        print_sheet(out, *sheet);
    }
    fputc(']', out);
}

/* ---- The timeline ---- */

static void print_working_time(FILE *out, struct worker_time worker)
{
    fprintf(out, ",\"begin\":%" PRId64 ",\"end\":%" PRId64, worker.first_ns, worker.last_ns);
}

static void print_names(FILE *out, const struct summary *summary)
{
    const struct trace *trace = &summary->trace;
    struct labels labels = { 0 };
    size_t count = 0;

    fputs(",\n\"kinds\":[", out);
    BUFFER_FOR_EACH (const struct slice_kind *, kind, &trace->slice_kinds) {
        fputs(comma(&count), out);
        print_name(out, (*kind)->name->text);
    }
    fputs("],\n\"counters\":[", out);
    for (size_t i = 0; i < BAR_COUNTS_MAX && summary->gantt.counters[i]; i++) {
        fprintf(out, "%s{\"scale\":%.17g,\"name\":", i ? "," : "",
                summary->gantt.counters[i]->scale);
        print_name(out, summary->gantt.counters[i]->name->text);
        fputs(",\"unit\":", out);
        print_name(out, summary->gantt.counters[i]->unit->text);
        fputc('}', out);
    }
    fputs("],\n\"tracks\":[", out);
    for (uint32_t i = 0; i < trace->track_count; i++) {
        const struct track *track = trace->tracks[i];

        fprintf(out, "%s{\"rank\":%d,\"isWorker\":%d,\"title\":", i ? "," : "",
                track->rank ? (int)track->rank->index : -1, track->kind == TRACK_WORKER);
        print_name(out, track_title(&labels, track));
        if (track->kind == TRACK_WORKER)
            print_working_time(out, workers_time_of(&summary->workers, track));
        fputs(",\"detail\":", out);
        print_name(out, track->detail ? track->detail->text : "");
        fputc('}', out);
    }
    fputs("],\n\"ranks\":[", out);
    count = 0;
    for (struct rank **rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++)
        fprintf(out, "%s{\"number\":%d,\"track\":%u,\"begin\":%" PRId64 ",\"end\":%" PRId64 "}",
                comma(&count), (*rank)->number, (*rank)->track->number, (*rank)->begin_ns,
                (*rank)->end_ns);
    fputc(']', out);
    labels_free(&labels);
}

/* The time since the last bar began, the length, the kind and the job. Then, unless it is a plain
 * one: parts, time covered, flags and counts. */
static void put_bar(struct buffer *out, const struct bar *bar, int64_t last_begin_ns)
{
    size_t count = BAR_COUNTS_MAX;

    while (count > 0 && bar->counts[count - 1] == NO_COUNT)
        count--;

    int64_t fields[] = { bar->begin_ns - last_begin_ns,
                         bar->end_ns - bar->begin_ns,
                         bar->kind ? bar->kind->number : 0,
                         bar->job,
                         (int64_t)bar->part_count,
                         bar->covered_ns,
                         bar->flags };
    size_t field_count = count > 0 || bar->part_count > 1 || bar->flags ? LENGTH(fields) : 4;
    for (size_t i = 0; i < field_count + count; i++) {
        int64_t number = i < field_count ? fields[i] : bar->counts[i - field_count];

        put_char(out, i ? ',' : '[');
        if (number == NO_COUNT)
            put(out, "null");
        else
            put_signed(out, number);
    }
    put_char(out, ']');
}

static void print_rows(FILE *out, const struct gantt *gantt)
{
    struct buffer text = { 0 };
    size_t count = 0;

    fprintf(out, ",\n\"grain\":%" PRId64 ",\"omitsDepths\":%d,\"omitsMessages\":%d,\"rows\":[",
            gantt->grain_ns, gantt->omits_depths, gantt->omits_messages);
    BUFFER_FOR_EACH (struct row *, row, &gantt->rows) {
        int64_t last_begin_ns = 0;

        text.length = 0;
        BUFFER_FOR_EACH (const struct bar, bar, &(*row)->bars) {
            put(&text, text.length ? "," : "");
            put_bar(&text, bar, last_begin_ns);
            last_begin_ns = bar->begin_ns;
        }
        fprintf(out, "%s\n{\"kind\":%d,\"track\":%u,\"other\":%u,\"bars\":[%.*s]}", comma(&count),
                (*row)->kind, (*row)->track->number, (*row)->other, (int)text.length, text.bytes);
    }
    fputc(']', out);
    buffer_free(&text);
}

static bool are_level(const struct bucket *a, const struct bucket *b)
{
    return b->covered_ns > 0 && a->lowest == a->highest && b->lowest == b->highest &&
           a->lowest == b->lowest;
}

/* The first bucket, how many are alike, and the mean; then the extremes, if they differ. */
static void print_points(FILE *out, const struct curve *curve)
{
    const struct bucket *buckets = BUFFER_ITEMS(&curve->buckets, struct bucket);
    size_t bucket_count = BUFFER_COUNT(&curve->buckets, struct bucket);
    size_t count = 0;

    for (size_t first = 0, end = 1; first < bucket_count; first = end++) {
        const struct bucket *bucket = &buckets[first];

        if (bucket->covered_ns == 0 || !isfinite(bucket->integral))
            continue;
        while (end < bucket_count && are_level(bucket, &buckets[end]))
            end++;
        fprintf(out, "%s[%zu,%zu,%.4g", comma(&count), first, end - first,
                bucket->integral / bucket->covered_ns);
        if (bucket->lowest != bucket->highest)
            fprintf(out, ",%.4g,%.4g", bucket->lowest, bucket->highest);
        fputc(']', out);
    }
}

static void print_curves(FILE *out, const struct curves *curves)
{
    struct labels labels = { 0 };
    size_t count = 0;

    fputs(",\n\"curves\":[", out);
    BUFFER_FOR_EACH (struct curve *, each, &curves->list) {
        const struct curve *curve = *each;
        const struct counter *counter = curve->counter;

        if (counter->is_level && !curve->is_ever_nonzero)
            continue;
        fprintf(out, "%s\n{\"track\":%u,\"bucket\":%" PRId64 ",\"name\":", comma(&count),
                curve->track->number, curve->bucket_ns);
        print_name(out, counter->name->text);
        fputs(",\"unit\":", out);
        print_name(out, curve_unit(&labels, counter)->text);
        fputs(",\"points\":[", out);
        print_points(out, curve);
        fputs("]}", out);
    }
    fputc(']', out);
    labels_free(&labels);
}

static void print_traffic(FILE *out, const struct buffer *pairs)
{
    size_t count = 0;

    fprintf(out, ",\n\"pairCount\":%zu,\"traffic\":[", BUFFER_COUNT(pairs, void *));
    BUFFER_FOR_EACH (struct traffic *, pair, pairs)
        if (count < PAIRS_MAX)
            fprintf(out, "%s[%d,%d,%" PRIu64 ",%.0Lf]", comma(&count), (*pair)->from, (*pair)->to,
                    (*pair)->count, (long double)(*pair)->bytes);
    fputc(']', out);
}

/* ---- The page ---- */

/* No "</script>" or "<!--" may come through. In JSON, a "<" can only be within a string. */
static ssize_t write_escaped(void *out, const char *bytes, size_t size)
{
    for (const char *at = bytes, *end = bytes + size; at < end;) {
        const char *angle = memchr(at, '<', (size_t)(end - at));

        fwrite(at, 1, (size_t)((angle ? angle : end) - at), out);
        fputs(angle ? "\\u003c" : "", out);
        at = angle ? angle + 1 : end;
    }
    return (ssize_t)size;
}

void print_page(FILE *out, const struct document *document, const struct summary *summary)
{
    const char *mark = strstr(MARKUP, MARK);
    FILE *data =
        must_have(fopencookie(out, "w", (cookie_io_functions_t){ .write = write_escaped }));

    fprintf(out, "%.*s<script id=\"data\" type=\"application/json\">\n", (int)(mark - MARKUP),
            MARKUP);
    fprintf(data, "{\"end\":%" PRId64 ",\"hasTimeline\":%d,", summary->trace.end_ns,
            summary->has_picture);
    print_summary(data, document);
    print_names(data, summary);
    print_rows(data, &summary->gantt);
    print_curves(data, &summary->curves);
    print_traffic(data, &summary->traffic);
    fclose(data);
    fprintf(out, "}\n</script>\n<script>\n%s</script>\n%s", SCRIPT, mark + strlen(MARK));
}
