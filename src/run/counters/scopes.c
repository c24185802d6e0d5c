#include "run/counters/scopes.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/command/log.h"
#include "os/files.h"
#include "os/machine/cpus.h"
#include "os/tasks.h"

#define TOPOLOGY "/sys/devices/system/cpu/cpu%d/topology/"

struct place {
    long socket, die, core;
    int cpu;
    long first_cpu; /* of its core */
};

static struct scope *add(struct scopes *scopes, struct scope scope)
{
    if (!ARRAY_MAKE_ROOM(scopes->items, scopes->count))
        exit_for_lack_of_memory();
    scopes->items[scopes->count] = scope;
    return &scopes->items[scopes->count++];
}

/* ---- Threads ---- */

void scope_name_thread(struct scope *scope)
{
    char name[20];

    if (sys_read(name, sizeof name, "/proc/%d/comm", scope->thread) == 0)
        snprintf(scope->label, sizeof scope->label, "%s-%d", name, scope->thread);
}

struct scope *scopes_add_thread(struct scopes *scopes, pid_t thread)
{
    struct scope *scope = add(scopes, (struct scope){ .thread = thread, .reaches = REACH_TASK });

    snprintf(scope->label, sizeof scope->label, "%d", thread);
    scope_name_thread(scope);
    return scope;
}

static int add_thread(pid_t thread, void *scopes)
{
    scopes_add_thread(scopes, thread);
    return 0;
}

/* ---- Sockets and cores ---- */

static int compare_places(const void *left_address, const void *right_address)
{
    const struct place *left = left_address;
    const struct place *right = right_address;

    if (left->socket != right->socket)
        return (int)(left->socket - right->socket);
    if (left->die != right->die)
        return (int)(left->die - right->die);
    return left->core != right->core ? (int)(left->core - right->core) : left->cpu - right->cpu;
}

static void add_cpu(struct scopes *scopes, struct scope scope, int cpu)
{
    struct scope *last = scopes->count ? &scopes->items[scopes->count - 1] : NULL;
    char *cpus;

    if (!last || strcmp(last->label, scope.label) != 0)
        last = add(scopes, scope);
    if (asprintf(&cpus, "%s%s%d", last->cpus ? last->cpus : "", last->cpus ? "," : "", cpu) < 0)
        cpus = NULL;
    free(last->cpus);
    last->cpus = must_have(cpus);
}

static void add_places(struct scopes *scopes, const struct place *places, size_t count,
                       bool has_cores)
{
    bool has_dies = false;

    for (size_t i = 0; i < count; i++)
        has_dies |= places[i].die > 0;
    for (const struct place *place = places; has_cores && place < places + count; place++) {
        struct scope core = { .reaches = REACH_TASK };

        if (has_dies)
            snprintf(core.label, sizeof core.label, "S%d-D%d-C%d", (int)place->socket,
                     (int)place->die, (int)place->core);
        else
            snprintf(core.label, sizeof core.label, "S%d-C%d", (int)place->socket,
                     (int)place->core);
        add_cpu(scopes, core, place->cpu);
    }
    for (const struct place *place = places; place < places + count; place++) {
        struct scope socket = { .reaches = REACH_SOCKET | (has_cores ? 0 : REACH_TASK) };

        snprintf(socket.label, sizeof socket.label, "S%ld", place->socket);
        add_cpu(scopes, socket, place->cpu);
    }
}

/* Where a device tree describes the machine, each cluster may number its cores from 0. */
static void tell_cores_apart(struct place *places, size_t count)
{
    bool has_clash = false;

    for (size_t i = 1; i < count; i++)
        has_clash |= places[i].socket == places[i - 1].socket &&
                     places[i].die == places[i - 1].die && places[i].core == places[i - 1].core &&
                     places[i].first_cpu != places[i - 1].first_cpu;
    for (size_t i = 0; i < count && has_clash; i++)
        places[i].core = places[i].first_cpu;
    qsort(places, count, sizeof *places, compare_places);
}

static int add_cpus(struct scopes *scopes, const struct count_request *request)
{
    const char *chosen = request->set.cpus;
    struct int_list cpus;
    int status = 0;

    if (chosen ? cpus_parse(&cpus, chosen) < 0 : cpus_online(&cpus) < 0)
        return chosen ? log_error("'%.100s' is no list of CPUs such as 0-3,8", chosen)
                      : log_error("cannot read which CPUs are online");

    struct place *places = must_have(calloc(cpus.count, sizeof *places));
    for (size_t i = 0; i < cpus.count && status == 0; i++) {
        int cpu = cpus.items[i];

        places[i] = (struct place){ sys_read_long(0, TOPOLOGY "physical_package_id", cpu),
                                    sys_read_long(0, TOPOLOGY "die_id", cpu),
                                    sys_read_long(-1, TOPOLOGY "core_id", cpu), cpu,
                                    sys_read_long(-1, TOPOLOGY "thread_siblings_list", cpu) };
        if (places[i].core < 0)
            status = log_error("CPU %d is not online, or sysfs does not tell its core", cpu);
    }
    qsort(places, cpus.count, sizeof *places, compare_places);
    tell_cores_apart(places, cpus.count);
    add_places(scopes, places, cpus.count, request->division == PER_CORE);
    add(scopes, (struct scope){ "all", .reaches = REACH_ALL });
    free(places);
    int_list_free(&cpus);
    return status;
}

int scopes_make(struct scopes *scopes, const struct count_request *request)
{
    *scopes = (struct scopes){ 0 };
    if (request->division == PER_SOCKET || request->division == PER_CORE)
        return add_cpus(scopes, request);
    if (request->division == UNDIVIDED) {
        add(scopes, (struct scope){ .reaches = REACH_TASK | REACH_SOCKET | REACH_ALL });
        return 0;
    }
    add(scopes, (struct scope){ "all", .reaches = REACH_SOCKET | REACH_ALL });
    if (request->set.id && tasks_visit_threads(request->set.id, add_thread, scopes) < 0)
        return log_error("there is no running process %d", request->set.id);
    return 0;
}

static enum reach reach_of(const struct tally_event *event)
{
    bool is_machine_wide = tally_event_is_machine_wide(event);
    enum tally_kind kind = tally_event_kind(event);

    if (kind == TALLY_KIND_GPU || (kind == TALLY_KIND_NODE && is_machine_wide))
        return REACH_ALL;
    for (size_t i = 0; tally_event_term(event, i); i++)
        if (reach_of(tally_event_term(event, i)) == REACH_ALL)
            return REACH_ALL;
    return is_machine_wide ? REACH_SOCKET : REACH_TASK;
}

bool scope_takes(const struct scope *scope, const struct tally_event *event)
{
    return scope->reaches & reach_of(event);
}

void scopes_free(struct scopes *scopes)
{
    for (size_t i = 0; i < scopes->count; i++)
        free(scopes->items[i].cpus);
    free(scopes->items);
}
