#include "os/launcher.h"

#include <limits.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "base/util.h"

/* The innermost come first: mpirun may itself run under srun. */
static const struct {
    const char *rank, *rank_count;
} settings[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
    { "PMI_RANK", "PMI_SIZE" },
    { "PALS_RANKID", "PMI_SIZE" },
    { "ALPS_APP_PE", "" },
    { "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
    { "FLUX_TASK_RANK", "FLUX_JOB_SIZE" },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

static bool find_number(int *number, const char *name)
{
    const char *text = getenv(name);
    uint64_t found;

    if (!text || !text_to_u64(text, &found) || found >= INT_MAX)
        return false;
    *number = (int)found;
    return true;
}

static uint64_t mix(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 1099511628211ULL;
    return hash * 31;
}

/* Open MPI 4's ids have 16 bits that vary, but it also hands out a random key. */
static uint64_t hash_job(size_t launcher, const char *id)
{
    uint64_t hash = mix(mix(launcher + 1, id), getenv("SLURM_JOB_ID"));

    return mix(hash, getenv("OMPI_MCA_orte_precondition_transports")) | 1;
}

static uint64_t find_job(void)
{
    static const char *const launches[] = { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                            "ALPS_APP_ID",    "PALS_APID",
                                            "PMI_JOBID",      "FLUX_JOB_ID" };
    int step;

    for (size_t i = 0; i < LENGTH(launches); i++)
        if (getenv(launches[i]))
            return hash_job(i, getenv(launches[i]));

    /* A batch script or an interactive shell is no launch. Its step has a number such as -5. */
    if (find_number(&step, "SLURM_STEP_ID"))
        return hash_job(LENGTH(launches), getenv("SLURM_STEP_ID"));
    return 0;
}

struct launch launch_find(void)
{
    struct launch launch = { 0 };

    for (size_t i = 0; i < LENGTH(settings) && !launch.has_rank; i++) {
        launch.has_rank = find_number(&launch.rank, settings[i].rank);
        if (launch.has_rank)
            find_number(&launch.rank_count, settings[i].rank_count);
    }
    if (launch.rank_count <= launch.rank)
        launch.rank_count = 0;
    launch.job = launch.has_rank ? find_job() : 0;
    return launch;
}
