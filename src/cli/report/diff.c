/* tally diff */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/comma_list.h"
#include "base/name_map.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/report/options.h"
#include "report/contents.h"
#include "trace/convert/options.h"

static const char HELP[] =
    "Usage: tally diff [OPTION]... BEFORE AFTER\n"
    "\n"
    "Compares the time and the counts of two runs, region by region. Each is a folder or a file\n"
    "that tally report reads.\n"
    "\n"
    "      --fail-above PERCENT  end with status 1 if any has grown by more than that\n"
    "  -e, --event LIST          compare only these: time, calls, or events\n"
    "      --noise TIME          a time must also grow by that much to fail; the default is 10ms\n"
    "      --all                 show every row\n"
    "      --csv, --json         print for programs\n"
    "\n"
    "Example: tally diff main branch -e instructions --fail-above 5%\n";

enum {
    OPTION_LIMIT = FIRST_OWN_OPTION,
    OPTION_NOISE,
    EXIT_HAS_GROWN = 1,
    SCREEN_ROWS = 40
};

struct run {
    struct inputs inputs;
    struct summary summary;
    struct totals totals;
    struct name_map regions, counters; /* by name */
};

struct comparison {
    struct printing printing;
    char *wanted; /* a list of measures, or NULL for all */
    bool is_gate;
    double limit;
    int64_t noise_ns;

    struct run runs[2];
    struct document document;
    struct sheet *sheet;
    struct name_map compared; /* the measures that both runs have */
    size_t failure_count, unknown_count;
};

static const struct cell NONE = { CELL_EMPTY };

/* ---- Rows ---- */

static bool is_wanted(const struct comparison *self, const char *measure)
{
    char *copy = must_format("%s", self->wanted ? self->wanted : measure);
    char *rest = copy;
    bool is_listed = !self->wanted;

    for (const char *name; (name = names_take(&rest));)
        is_listed |= text_same(name, measure);
    free(copy);
    return is_listed;
}

/* More calls are no loss by themselves, so they fail only if they were asked for. */
static const char *judge(struct comparison *self, const char *measure, struct cell before,
                         struct cell after)
{
    long double growth = after.number - before.number;
    long double unit_size_ns = unit_ns(before.unit);

    if (!self->is_gate || (!self->wanted && strcmp(measure, "calls") == 0))
        return NULL;
    if (!cell_has_value(before) || !cell_has_value(after)) {
        self->unknown_count++;
        return "not measured";
    }
    if (growth <= self->limit * fabsl(before.number) * (1 + 1e-12L))
        return NULL;
    if (unit_size_ns > 0 && growth * unit_size_ns < self->noise_ns)
        return "noise";
    self->failure_count++;
    return "FAILS";
}

static void put_row(struct comparison *self, const char *name, const char *measure,
                    struct cell before, struct cell after, const char *verdict)
{
    struct cell change = { MAX(before.certainty, after.certainty), STYLE_CHANGE,
                           after.number == before.number
                               ? 0
                               : (after.number - before.number) / fabsl(before.number) };

    sheet_put(self->sheet, heading("name", "name"), text_cell(name));
    sheet_put(self->sheet, (struct heading){ "measure", "measure", .is_never_cut = true },
              text_cell(measure));
    sheet_put(self->sheet, heading("before", "before"), before);
    sheet_put(self->sheet, heading("after", "after"), after);
    sheet_put(self->sheet, heading("change", "change"),
              cell_if(cell_has_value(before) && cell_has_value(after), change));
    sheet_put(self->sheet, heading("verdict", "verdict"), text_cell(verdict));
    sheet_end_row(self->sheet);
}

static void compare(struct comparison *self, const char *name, const char *measure,
                    struct cell before, struct cell after)
{
    if (!is_wanted(self, measure) ||
        (before.certainty == CELL_EMPTY && after.certainty == CELL_EMPTY))
        return;
    if (!name_map_put(&self->compared, measure, self))
        exit_for_lack_of_memory();

    const char *verdict = judge(self, measure, before, after);
    if (verdict && strcmp(verdict, "FAILS") == 0)
        SAY(&self->document, findings, "'%s': %s has grown from %s to %s.", name, measure,
            cell_describe(before).text, cell_describe(after).text);
    put_row(self, name, measure, before, after, verdict);
}

static struct cell time_of(const struct total *total)
{
    return cell_if(total->sum.calls > 0, time_cell((long double)total_ns(total)));
}

static void compare_region(struct comparison *self, const struct total *before,
                           const struct total *after)
{
    const char *name = before->sum.kind->name->text;

    compare(self, name, "time", time_of(before), time_of(after));
    if (before->sum.calls != after->sum.calls || self->wanted || self->printing.format != AS_SCREEN)
        compare(self, name, "calls", number_cell(before->sum.calls, STYLE_NUMBER),
                number_cell(after->sum.calls, STYLE_NUMBER));
    BUFFER_FOR_EACH (const struct counter *, counter, &self->runs[0].totals.counters) {
        const struct counter *other = name_map_get(&self->runs[1].counters, (*counter)->name->text);

        compare(self, name, (*counter)->name->text, total_cell(before, *counter, false),
                other ? total_cell(after, other, false) : NONE);
    }
}

static void compare_regions(struct comparison *self)
{
    BUFFER_FOR_EACH (const struct region, region, &self->runs[1].totals.regions) {
        const char *name = region->all.sum.kind->name->text;
        const struct region *before = name_map_get(&self->runs[0].regions, name);

        if (before)
            compare_region(self, &before->all, &region->all);
        else
            put_row(self, name, "time", NONE, time_of(&region->all), "new");
    }
    BUFFER_FOR_EACH (const struct region, region, &self->runs[0].totals.regions)
        if (!name_map_get(&self->runs[1].regions, region->all.sum.kind->name->text))
            put_row(self, region->all.sum.kind->name->text, "time", time_of(&region->all), NONE,
                    "gone");
}

/* For programs that have no regions. */
static void compare_whole_runs(struct comparison *self)
{
    const struct summary *before = &self->runs[0].summary;
    const struct summary *after = &self->runs[1].summary;
    struct sampled *sums[2] = { sum_all_samples(before), sum_all_samples(after) };

    compare(self, "whole run", "time", time_cell(before->trace.end_ns),
            time_cell(after->trace.end_ns));
    BUFFER_FOR_EACH (const struct counter *, counter, &before->trace.counters) {
        const struct counter *other = name_map_get(&self->runs[1].counters, (*counter)->name->text);

        if (!(*counter)->is_gauge && (self->wanted || !(*counter)->is_machine_wide))
            compare(self, "whole run", (*counter)->name->text, sums[0][(*counter)->index].value,
                    other ? sums[1][other->index].value : NONE);
    }
    free(sums[0]);
    free(sums[1]);
}

/* ---- The runs ---- */

static bool read_run(struct run *run, const char *path)
{
    if (!inputs_add(&run->inputs, path) || !summary_make(&run->summary, &run->inputs, false))
        return false;
    totals_make(&run->totals, &run->summary);
    run->counters.ignores_case = true;

    bool has_room = true;
    const struct buffer *counters =
        run->totals.regions.length ? &run->totals.counters : &run->summary.trace.counters;
    BUFFER_FOR_EACH (struct region, region, &run->totals.regions)
        has_room &= name_map_put(&run->regions, region->all.sum.kind->name->text, region);
    BUFFER_FOR_EACH (struct counter *, counter, counters)
        has_room &=
            (*counter)->is_gauge || name_map_put(&run->counters, (*counter)->name->text, *counter);
    if (!has_room)
        exit_for_lack_of_memory();
    return true;
}

static void free_run(struct run *run)
{
    name_map_free(&run->regions);
    name_map_free(&run->counters);
    totals_free(&run->totals);
    summary_free(&run->summary);
    inputs_free(&run->inputs);
}

static uint64_t count_bad_ends(const struct run *run)
{
    uint64_t count = 0;

    for (struct rank **rank = run->summary.trace.ranks;
         rank < run->summary.trace.ranks + run->summary.trace.rank_count; rank++)
        count += (*rank)->exit_status != 0;
    BUFFER_FOR_EACH (const struct region, region, &run->totals.regions)
        count += region->all.sum.unfinished_calls;
    return count;
}

/* A run that died early has done less, and would pass for faster. */
static bool has_ended_worse(const struct comparison *self)
{
    return count_bad_ends(&self->runs[1]) > count_bad_ends(&self->runs[0]);
}

static void describe(struct comparison *self, char **paths)
{
    struct document *document = &self->document;

    document->title = DOCUMENT_TEXT(document, "Before: %s, %s", paths[0],
                                    describe_extent(document, &self->runs[0].totals));
    document->subtitle = DOCUMENT_TEXT(document, "After:  %s, %s", paths[1],
                                       describe_extent(document, &self->runs[1].totals));
    self->sheet = document_add_sheet(document, (struct sheet){ "changes", "Changes", SCREEN_ROWS });
    self->sheet->has_two_names = true;
    self->compared.ignores_case = true;
    if (self->runs[0].totals.regions.length == 0 && self->runs[1].totals.regions.length == 0)
        compare_whole_runs(self);
    else
        compare_regions(self);
    for (size_t i = 0; i < 2; i++)
        BUFFER_FOR_EACH (const struct counter *, counter, &self->runs[i].totals.counters)
            if (!name_map_get(&self->runs[1 - i].counters, (*counter)->name->text))
                SAY(document, notes, "Note: only %s has %s", paths[i], (*counter)->name->text);
    if (has_ended_worse(self))
        SAY(document, notes, "Note: %s failed, or left regions unfinished; see its report",
            paths[1]);
    sheet_put(&document->facts, heading("before", NULL), text_cell(paths[0]));
    sheet_put(&document->facts, heading("after", NULL), text_cell(paths[1]));
    sheet_put(&document->facts, heading("failures", NULL),
              cell_if(self->is_gate, number_cell(self->failure_count, STYLE_NUMBER)));
    sheet_end_row(&document->facts);
}

/* A gate must not pass for want of numbers. */
static int conclude(struct comparison *self)
{
    const struct summary *before = &self->runs[0].summary;
    const struct summary *after = &self->runs[1].summary;

    for (char *rest = self->wanted, *name; rest && (name = names_take(&rest));)
        if (!name_map_get(&self->compared, name))
            return log_error("the two runs have no region with %.100s in common", name);
    if (!self->is_gate)
        return before->is_damaged || after->is_damaged ? EXIT_DAMAGED : 0;
    if (self->failure_count > 0) {
        log_error("grown by more than %g%%: %zu of the rows", 100 * self->limit,
                  self->failure_count);
        return EXIT_HAS_GROWN;
    }
    if (before->trace.is_partial || after->trace.is_partial)
        return log_error("cannot judge, since part of a run is missing");
    if (has_ended_worse(self))
        return log_error("cannot judge, since the second run failed, or left regions unfinished");
    if (self->compared.count == 0)
        return log_error("cannot judge, since the two runs have no region in common");
    if (self->unknown_count > 0)
        return log_error(
            "cannot judge, since not all was measured in %zu of the rows; -e chooses measures",
            self->unknown_count);
    return 0;
}

/* ---- Options ---- */

static int take_limit(struct comparison *self)
{
    char *end;
    double percent = text_to_double(optarg, &end);
    const char *rest = end + strspn(end, " ");

    if (end == optarg || (*rest && strcmp(rest, "%") != 0) || !(percent >= 0 && percent < 1e18))
        return log_error("--fail-above takes a percentage, such as 5%% or 0.5%%, not '%.100s'",
                         optarg);
    self->is_gate = true;
    self->limit = percent / 100;
    return GO_ON;
}

static int take_options(struct comparison *self, int argc, char **argv)
{
    static const struct option options[] = {
        PRINTING_OPTIONS,
        { "fail-above", required_argument, NULL, OPTION_LIMIT },
        { "noise", required_argument, NULL, OPTION_NOISE },
        { "event", required_argument, NULL, 'e' },
        { 0 },
    };
    int status = GO_ON;

    for (int letter;
         status == GO_ON && (letter = getopt_long(argc, argv, ":e:h", options, NULL)) >= 0;) {
        if (letter == 'e')
            comma_list_add(&self->wanted, optarg);
        else if (letter == OPTION_LIMIT)
            status = take_limit(self);
        else if (letter != OPTION_NOISE)
            status = take_printing_option(&self->printing, letter, argv, HELP);
        else if (!parse_time("--noise", optarg, &self->noise_ns))
            status = EXIT_TALLY_FAILED;
    }
    if (status == GO_ON && argc - optind != 2)
        return log_error("name two runs, as in: tally diff before after");
    return status;
}

int diff_main(int argc, char **argv)
{
    struct comparison self = { .noise_ns = 10 * NS_PER_MS };
    int status = take_options(&self, argc, argv);

    if (status == GO_ON &&
        (!read_run(&self.runs[0], argv[optind]) || !read_run(&self.runs[1], argv[optind + 1])))
        status = EXIT_TALLY_FAILED;
    if (status == GO_ON) {
        describe(&self, argv + optind);
        status = print_document(&self.document, &self.printing);
        status = status ? status : conclude(&self);
    }
    document_free(&self.document);
    name_map_free(&self.compared);
    free_run(&self.runs[0]);
    free_run(&self.runs[1]);
    free(self.wanted);
    return status;
}
