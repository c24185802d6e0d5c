#include "cli/record/sampler.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/stat/checks.h"

int sampler_start(struct sampler *sampler, const struct recording *recording,
                  const struct stat_options *options, char *events)
{
    int status = 0;

    sampler->options = (struct stat_options){ .events = events, .set = options->set };
    if (lane_open(&sampler->lane, recording) < 0)
        return complain("%s: %s", recording->path,
                        recording->header->troubles[TROUBLE_LOST_RECORDS]);
    lane_put_thread(&sampler->lane, (struct thread_record){ RECORDING_SAMPLER, getpid() }, "");
    if (!events)
        return 0;
    if ((status = stat_plan_make(&sampler->plan, &sampler->options)) != 0 ||
        (status = counters_init(&sampler->counters, &sampler->options, &sampler->plan)) != 0 ||
        (status = counters_open(&sampler->counters, 0)) != 0)
        return status;
    while (sampler->column_count < sampler->plan.unit_count &&
           lane_put_column(&sampler->lane,
                           column_of_event(sampler->plan.units[sampler->column_count].event)))
        sampler->column_count++;
    status = counters_start(&sampler->counters);
    sampler->last_ns = recording_now_ns(recording);
    sampler->is_running = status == 0;
    return status;
}

static void record_sample(struct sampler *sampler)
{
    int64_t now_ns = recording_now_ns(sampler->lane.recording);
    const struct reading *readings = sampler->counters.items[0].readings;
    uint64_t estimates = 0;
    struct draft draft;

    if (!draft_begin(&draft, &sampler->lane, RECORD_SAMPLE, 3 + sampler->column_count))
        return;
    for (size_t i = 0; i < sampler->column_count; i++)
        estimates |= readings[i].value.quality == TALLY_ESTIMATED ? column_bit(i) : 0;
    draft_add(&draft, (uint64_t)(now_ns - sampler->last_ns));
    draft_add(&draft, (uint64_t)now_ns);
    draft_add(&draft, estimates);
    for (size_t i = 0; i < sampler->column_count; i++) {
        bool is_measured = readings[i].value.quality != TALLY_UNMEASURED;

        draft_add(&draft, (uint64_t)(is_measured ? readings[i].value.count : RECORDING_NO_COUNT));
    }
    draft_commit(&draft, &sampler->lane);
    sampler->last_ns = now_ns;
}

void sampler_take(struct sampler *sampler)
{
    if (!sampler->is_running)
        return;
    counters_take(&sampler->counters, false);
    record_sample(sampler);
}

static void record_note(struct sampler *sampler, const struct tally_event *event, const char *text)
{
    char *note = must_format("%s: %s", tally_event_name(event), text);

    lane_put_note(&sampler->lane, note);
    free(note);
}

void sampler_finish(struct sampler *sampler, uint64_t cpu_ns, bool is_cut_short)
{
    if (!sampler->is_running)
        return;
    counters_take(&sampler->counters, true);
    check_coverage(&sampler->counters, cpu_ns);
    for (size_t i = 0; i < sampler->column_count; i++) {
        const struct tally_event *event = sampler->plan.units[i].event;
        struct reading *reading = &sampler->counters.items[0].readings[i];

        /* What is only now found wrong with the whole run shows in its last sample. */
        if (reading->sum.quality > reading->value.quality)
            reading->value.quality = reading->sum.quality;
        if (is_cut_short && reading->value.quality == TALLY_EXACT)
            reading->value.quality = TALLY_ESTIMATED;
        if (tally_event_kind(event) != TALLY_KIND_METRIC && (reading->loss || reading->note))
            record_note(sampler, event, reading->loss ? reading->loss : reading->note);
    }
    record_sample(sampler);
}

void sampler_free(struct sampler *sampler)
{
    counters_free(&sampler->counters);
    stat_plan_free(&sampler->plan);
}
