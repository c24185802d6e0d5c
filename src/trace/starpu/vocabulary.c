#include "trace/starpu/vocabulary.h"

/* clang-format off */
const struct track_names track_names[TRACK_KIND_COUNT] = {
    [TRACK_RUN] = { "MPIP", "MPI Program" },
    [TRACK_RANK] = { "P", "Program", TRACK_RUN },
    [TRACK_SCHEDULER] = { "Sc", "Scheduler State", TRACK_RANK },
    [TRACK_MEMORY_NODE] = { "Mn", "Memory Node", TRACK_RANK },
    [TRACK_MEMORY_MANAGER] = { "Mm", "Memory Manager", TRACK_MEMORY_NODE, "MS", "Memory Node State" },
    [TRACK_WORKER_THREAD] = { "T", "Thread", TRACK_MEMORY_NODE, "S", "Thread State" },
    [TRACK_WORKER] = { "W", "Worker", TRACK_WORKER_THREAD, "WS", "Worker State" },
    [TRACK_THREAD] = { "UT", "User Thread", TRACK_RANK, "US", "User Thread State" },
    [TRACK_MPI_THREAD] = { "MPICt", "MPI Communication Thread", TRACK_RANK, "CtS",
                           "Communication Thread State" },
};

#define WORKERS (ON(WORKER_THREAD) | ON(WORKER))
#define USER ON(THREAD)
#define MPI ON(MPI_THREAD)
#define ANY_THREAD (WORKERS | USER | MPI)
#define MEMORY ON(MEMORY_MANAGER)

const struct state_names state_names[STATE_COUNT] = {
    [STATE_IDLE] = { "I", "Idle", "0.9 0.1 0", WORKERS },
    [STATE_INITIALIZING] = { "In", "Initializing", "0 0.7 1", WORKERS },
    [STATE_DEINITIALIZING] = { "D", "Deinitializing", "0 0.1 0.7", WORKERS },
    [STATE_FETCHING_INPUT] = { "Fi", "FetchingInput", "1 0.1 1", WORKERS },
    [STATE_PUSHING_OUTPUT] = { "Po", "PushingOutput", "0.1 1 1", WORKERS },
    [STATE_CALLBACK] = { "C", "Callback", "0 0.3 0.8", ANY_THREAD, MPI },
    [STATE_OVERHEAD] = { "B", "Overhead", "0.5 0.18 0", WORKERS },
    [STATE_PARALLEL_SYNC] = { "Ps", "Parallel sync", "0.5 0.18 1", WORKERS },
    [STATE_EXECUTING] = { "E", "Executing", "0 0.6 0.5", WORKERS },
    [STATE_SCHEDULING] = { "Sc", "Scheduling", "0.7 0.36 0", ANY_THREAD, MPI },
    [STATE_SLEEPING] = { "Sl", "Sleeping", "0.9 0.1 0", WORKERS | MPI },
    [STATE_PROGRESSING] = { "P", "Progressing", "0.1 0.3 0.1", WORKERS },
    [STATE_UNPARTITIONING] = { "U", "Unpartitioning", "0 0 1", WORKERS },
    [STATE_HYPERVISOR] = { "H", "Hypervisor", "0.5 0.18 0", ANY_THREAD, USER | MPI },
    [STATE_BUILDING] = { "Bu", "Building task", "0.5 0.18 0", ANY_THREAD },
    [STATE_SUBMITTING] = { "Su", "Submitting task", "0.3 0.09 0", ANY_THREAD },
    [STATE_THROTTLING] = { "Th", "Throttling task submission", "0.8 0.6 0.6", ANY_THREAD },
    [STATE_MPI_DECODING] = { "MD", "Decoding task for MPI", "0.5 0.18 0.2", ANY_THREAD, MPI },
    [STATE_MPI_PREPARING] = { "MPr", "Preparing task for MPI", "0.4 0.14 0.2", ANY_THREAD, MPI },
    [STATE_MPI_FINISHING] = { "MPo", "Post-processing task for MPI", "0.3 0.09 0.2", ANY_THREAD, MPI },
    [STATE_WAITING] = { "W", "Waiting task", "0.9 0.1 0", ANY_THREAD, MPI },
    [STATE_WAITING_FOR_ALL] = { "WA", "Waiting all tasks", "0.9 0.1 0", ANY_THREAD, MPI },
    [STATE_NOTHING] = { "No", "Nothing", "0 0 0", USER | MEMORY },

    [STATE_PROCESSING] = { "P", "Processing", "0 0 0", MPI },
    [STATE_POLLING] = { "Pl", "Polling", "1 0.5 0", MPI, MPI },
    [STATE_DRIVER_RUN] = { "Dr", "DriverRun", "0.1 0.1 1", MPI, MPI },
    [STATE_DETACHED_TESTING] = { "DT", "DetachedTesting", "0 0 0.4", MPI, MPI },
    [STATE_USER_TESTING] = { "UT", "UserTesting", "0.2 0.1 0.6", MPI },
    [STATE_USER_WAITING] = { "UW", "UserWaiting", "0.4 0.1 0.3", MPI },
    [STATE_SEND_SUBMITTED] = { "SdS", "SendSubmitted", "1 0.1 1", MPI },
    [STATE_RECEIVE_SUBMITTED] = { "RvS", "ReceiveSubmitted", "0.1 1 1", MPI },
    [STATE_SEND_COMPLETED] = { "SdC", "SendCompleted", "1 0.5 1", MPI },
    [STATE_RECEIVE_COMPLETED] = { "RvC", "ReceiveCompleted", "0.5 1 1", MPI },
    [STATE_TESTING_DETACHED] = { "TD", "Testing Detached", "0 0 0.6", MPI, MPI },
    [STATE_MPI_TEST] = { "MT", "MPI Test", "0 0 0.8", MPI, MPI },

    [STATE_ALLOCATING] = { "A", "Allocating", "0.4 0.1 0", MEMORY },
    [STATE_REUSING] = { "Ar", "AllocatingReuse", "0.1 0.1 0.8", MEMORY },
    [STATE_FREEING] = { "F", "Freeing", "0.6 0.3 0", MEMORY },
    [STATE_WRITING_BACK] = { "W", "WritingBack", "0 0 0.5", MEMORY },
    [STATE_WRITING_BACK_ASYNC] = { "Wa", "WritingBackAsync", "0 0 0.4", MEMORY },
    [STATE_RECLAIMING] = { "R", "Reclaiming", "0 0.1 0.6", MEMORY },
    [STATE_COPYING] = { "Co", "DriverCopy", "0.3 0.5 0.1", MEMORY },
    [STATE_COPYING_ASYNC] = { "CoA", "DriverCopyAsync", "0.1 0.3 0.1", MEMORY },
};

const struct type_names variable_names[VARIABLE_COUNT] = {
    [VARIABLE_SUBMITTED] = { "nsubmitted", "Number of Submitted Uncompleted Tasks", TRACK_SCHEDULER },
    [VARIABLE_READY] = { "nready", "Number of Ready Tasks", TRACK_SCHEDULER },
    [VARIABLE_TOTAL_GFLOPS] = { "gft", "Total GFlop/s", TRACK_SCHEDULER },
    [VARIABLE_GFLOPS] = { "gf", "GFlop/s", TRACK_WORKER },
    [VARIABLE_MEMORY_MIB] = { "use", "Used (MB)", TRACK_MEMORY_MANAGER },
    [VARIABLE_COPY_IN] = { "bwi_mm", "Bandwidth In (MB/s)", TRACK_MEMORY_MANAGER },
    [VARIABLE_COPY_OUT] = { "bwo_mm", "Bandwidth Out (MB/s)", TRACK_MEMORY_MANAGER },
    [VARIABLE_MPI_IN] = { "bwi_mpi", "Bandwidth In (MB/s)", TRACK_MPI_THREAD },
    [VARIABLE_MPI_OUT] = { "bwo_mpi", "Bandwidth Out (MB/s)", TRACK_MPI_THREAD },
};

const struct type_names point_names[POINT_COUNT] = {
    [POINT_TASK_PUSH] = { "pu", "Task Push", TRACK_RANK },
    [POINT_TASK_POP] = { "po", "Task Pop", TRACK_RANK },
    [POINT_USER] = { "user_event", "user event type", TRACK_RANK },
    [POINT_WORKER_USER] = { "worker_user_event", "user event type", TRACK_WORKER_THREAD },
    [POINT_PROGRAM_TEXT] = { "prog_event", "program event type", TRACK_RANK },
    [POINT_THREAD_TEXT] = { "thread_event", "thread event type", TRACK_WORKER_THREAD },
    [POINT_USER_THREAD_TEXT] = { "user_thread_event", "thread event type", TRACK_THREAD },
    [POINT_MPI_THREAD_TEXT] = { "MPIev", "MPI event type", TRACK_MPI_THREAD },
    [POINT_CHECKPOINT_BEGIN] = { "checkpoint_begin", "Checkpoint Begin", TRACK_RANK },
    [POINT_CHECKPOINT_END] = { "checkpoint_end", "Checkpoint End", TRACK_RANK },
    [POINT_REGISTER] = { "register", "data registration", TRACK_RANK },
    [POINT_UNREGISTER] = { "unregister", "data unregistration", TRACK_RANK },
    [POINT_DATA_INVALID] = { "SI", "data state invalid", TRACK_MEMORY_MANAGER },
    [POINT_DATA_SHARED] = { "SS", "data state shared", TRACK_MEMORY_MANAGER },
    [POINT_DATA_OWNER] = { "SO", "data state owner", TRACK_MEMORY_MANAGER },
    [POINT_DATA_WONT_USE] = { "WU", "data wont use", TRACK_MEMORY_MANAGER },
    [POINT_REQUEST] = { "rc", "Request Created", TRACK_MEMORY_MANAGER },
    [POINT_ALLOCATION_BEGIN] = { "Al", "Allocating Start", TRACK_MEMORY_MANAGER },
    [POINT_ALLOCATION_END] = { "AlE", "Allocating End", TRACK_MEMORY_MANAGER },
    [POINT_REUSE_BEGIN] = { "Alr", "Allocating Async Start", TRACK_MEMORY_MANAGER },
    [POINT_REUSE_END] = { "AlrE", "Allocating Async End", TRACK_MEMORY_MANAGER },
    [POINT_FREE_BEGIN] = { "Fe", "Free Start", TRACK_MEMORY_MANAGER },
    [POINT_FREE_END] = { "FeE", "Free End", TRACK_MEMORY_MANAGER },
    [POINT_WRITE_BACK_BEGIN] = { "Wb", "WritingBack Start", TRACK_MEMORY_MANAGER },
    [POINT_WRITE_BACK_END] = { "WbE", "WritingBack End", TRACK_MEMORY_MANAGER },
    [POINT_COPY_BEGIN] = { "DCo", "DriverCopy Start", TRACK_MEMORY_MANAGER },
    [POINT_COPY_END] = { "DCoE", "DriverCopy End", TRACK_MEMORY_MANAGER },
    [POINT_ASYNC_COPY_BEGIN] = { "DCoA", "DriverCopyAsync Start", TRACK_MEMORY_MANAGER },
    [POINT_ASYNC_COPY_END] = { "DCoAE", "DriverCopyAsync End", TRACK_MEMORY_MANAGER },
};

const struct type_names link_names[LINK_COUNT] = {
    [LINK_FETCH] = { "F", "Intra-node data Fetch", TRACK_MEMORY_MANAGER },
    [LINK_TASK_PREFETCH] = { "TF", "Intra-node data TaskPreFetch", TRACK_MEMORY_MANAGER },
    [LINK_PREFETCH] = { "PF", "Intra-node data PreFetch", TRACK_MEMORY_MANAGER },
    [LINK_IDLE_FETCH] = { "IF", "Intra-node data IdleFetch", TRACK_MEMORY_MANAGER },
    [LINK_STEAL] = { "WSL", "Work steal", TRACK_WORKER },
    [LINK_MESSAGE] = { "MPIL", "MPI communication", TRACK_MPI_THREAD },
};
/* clang-format on */

const char *message_type_name(enum message_type type)
{
    static const char *const names[] = { [MESSAGE_UNKNOWN] = "Unknown",
                                         [MESSAGE_POINT_TO_POINT] = "PointToPoint",
                                         [MESSAGE_COLLECTIVE] = "Collective" };

    return names[type];
}
