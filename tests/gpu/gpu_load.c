/* gpu_load STEP...: a CUDA program for the stand-ins, which knows nothing of Tally. A step is
 * DEVICE=WORK, in the primary context; own=WORK, in a context that it then destroys; fork; nap; or
 * kill. With $LATE, it also works in an exit handler.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

static void work_late(void)
{
    struct cuda_context *context;

    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxPushCurrent_v2(context);
    standin_launch(1);
}

int main(int argc, char **argv)
{
    if (getenv("LATE"))
        atexit(work_late);
    if (cuInit(0) != CUDA_OK)
        return 1;
    for (int i = 1; i < argc; i++) {
        struct cuda_context *context;
        bool is_own = argv[i][0] == 'o';

        if (strcmp(argv[i], "kill") == 0)
            raise(SIGKILL);
        if (strcmp(argv[i], "nap") == 0) {
            usleep(250000);
            continue;
        }
        if (strcmp(argv[i], "fork") == 0) {
            if (fork() == 0)
                exit(0);
            wait(NULL);
            continue;
        }
        if (is_own)
            context = standin_create_context(0);
        else
            cuDevicePrimaryCtxRetain(&context, argv[i][0] - '0');
        cuCtxPushCurrent_v2(context);
        standin_launch(strtod(strchr(argv[i], '=') + 1, NULL));
        cuCtxPopCurrent_v2(&context);
        if (is_own)
            standin_destroy_context(context);
    }
    return 0;
}
