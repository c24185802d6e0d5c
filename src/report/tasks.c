/* The tables that only StarPU's traces have. */
#include "report/contents.h"

enum {
    SCREEN_WORKERS = 16,
    SCREEN_PAIRS = 4,
    SCREEN_SLOW_TASKS = 3
};

static void put_worker(struct sheet *sheet, const struct track *track)
{
    sheet_put(sheet, heading("rank", "rank"), number_cell(track->rank->number, STYLE_ID));
    sheet_put(sheet, heading("worker", "worker"), text_cell(track->name->text));
}

static long double traced_ns(const long double *spent_ns)
{
    return spent_ns[OCCUPATION_BUSY] + spent_ns[OCCUPATION_IDLE] + spent_ns[OCCUPATION_OVERHEAD];
}

static struct cell share_cell(const long double *spent_ns, enum occupation occupation)
{
    return cell_if(traced_ns(spent_ns) > 0,
                   number_cell(spent_ns[occupation] / traced_ns(spent_ns), STYLE_SHARE));
}

static void describe_workers(struct document *document, const struct summary *summary)
{
    struct sheet *sheet =
        document_add_sheet(document, (struct sheet){ "workers", "Workers", SCREEN_WORKERS });
    long double all_ns[OCCUPATION_COUNT] = { 0 };

    for (uint32_t track = 0; track < summary->trace.track_count; track++) {
        if (summary->trace.tracks[track]->kind != TRACK_WORKER)
            continue;

        struct worker_time worker =
            workers_time_of(&summary->workers, summary->trace.tracks[track]);
        long double spent_ns[OCCUPATION_COUNT];
        for (size_t i = 0; i < OCCUPATION_COUNT; i++) {
            spent_ns[i] = worker.spent_ns[i];
            all_ns[i] += spent_ns[i];
        }
        put_worker(sheet, summary->trace.tracks[track]);
        sheet_put(sheet, heading("tasks", "tasks"), number_cell(worker.task_count, STYLE_NUMBER));
        sheet_put(sheet, heading("time", "time"), time_cell(traced_ns(spent_ns)));
        sheet_put(sheet, heading("busy", "busy"), share_cell(spent_ns, OCCUPATION_BUSY));
        sheet_put(sheet, heading("idle", "idle"), share_cell(spent_ns, OCCUPATION_IDLE));
        sheet_put(sheet, heading("overhead", "overhead"),
                  share_cell(spent_ns, OCCUPATION_OVERHEAD));
        sheet_end_row(sheet);
    }
    if (traced_ns(all_ns) > 0)
        SAY(document, findings,
            "The workers run tasks %s of their time, are idle %s, and spend %s in StarPU.",
            cell_describe(share_cell(all_ns, OCCUPATION_BUSY)).text,
            cell_describe(share_cell(all_ns, OCCUPATION_IDLE)).text,
            cell_describe(share_cell(all_ns, OCCUPATION_OVERHEAD)).text);
}

static void describe_critical_path(struct document *document, const struct summary *summary)
{
    struct sheet *sheet =
        document_add_sheet(document, (struct sheet){ "critical_path", "Critical path" });

    BUFFER_FOR_EACH (const struct graph_task *, each, &summary->critical_path) {
        const struct graph_task *task = *each;

        sheet_put(sheet, heading("name", "name"), text_cell(task->kind->name->text));
        sheet_put(sheet, heading("job", "job"), number_cell(task->job, STYLE_ID));
        put_worker(sheet, task->track);
        sheet_put(sheet, heading("start", "start"), time_cell(task->start_ns));
        sheet_put(sheet, heading("time", "time"), time_cell(task->end_ns - task->start_ns));
        sheet_end_row(sheet);
    }
    if (sheet->row_count > 0 && summary->trace.end_ns > 0)
        SAY(document, findings,
            "The critical path has %s task%s and takes %s, which is %s of the run.",
            cell_describe(number_cell(sheet->row_count, STYLE_NUMBER)).text,
            sheet->row_count == 1 ? "" : "s", cell_describe(time_cell(summary->critical_ns)).text,
            cell_describe(
                number_cell((long double)summary->critical_ns / summary->trace.end_ns, STYLE_SHARE))
                .text);
}

static void describe_messages(struct document *document, const struct summary *summary)
{
    struct sheet *sheet = document_add_sheet(
        document, (struct sheet){ "messages", "Messages between ranks", SCREEN_PAIRS });

    BUFFER_FOR_EACH (struct traffic *, traffic, &summary->traffic) {
        sheet_put(sheet, heading("from", "from"), number_cell((*traffic)->from, STYLE_ID));
        sheet_put(sheet, heading("to", "to"), number_cell((*traffic)->to, STYLE_ID));
        sheet_put(sheet, heading("count", "count"), number_cell((*traffic)->count, STYLE_NUMBER));
        sheet_put(sheet, heading("bytes", "bytes"),
                  unit_cell((long double)(*traffic)->bytes, "bytes"));
        sheet_end_row(sheet);
    }
}

static void describe_slow_tasks(struct document *document, const struct summary *summary)
{
    struct sheet *sheet = document_add_sheet(
        document,
        (struct sheet){ "slow_tasks", "Tasks far slower than their peers", SCREEN_SLOW_TASKS });

    BUFFER_FOR_EACH (const struct slow_task, slow, &summary->slow_tasks) {
        const struct task_run *execution = slow->run;

        sheet_put(sheet, heading("name", "name"), text_cell(execution->kind->name->text));
        sheet_put(sheet, heading("job", "job"),
                  cell_if(execution->job != NO_JOB, number_cell(execution->job, STYLE_ID)));
        put_worker(sheet, execution->track);
        sheet_put(sheet, heading("start", "start"), time_cell(execution->start_ns));
        sheet_put(sheet, heading("time", "time"),
                  time_cell(execution->end_ns - execution->start_ns));
        sheet_put(sheet, heading("median", "peers' median"), time_cell(slow->median_ns));
        sheet_end_row(sheet);
    }
}

void describe_tasks(struct document *document, const struct totals *totals)
{
    describe_workers(document, totals->summary);
    describe_critical_path(document, totals->summary);
    describe_messages(document, totals->summary);
    describe_slow_tasks(document, totals->summary);
}
