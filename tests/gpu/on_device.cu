/* on_device [plain]: counts small kernels whose counts are known, on a real GPU. With "plain" it only
 * runs them, for another tool to count. */
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <tally/tally.h>

static const int BLOCKS = 1024, THREADS = 256, ADDITIONS = 100;
static const size_t BYTES = size_t(1) << 30;
static int failures;

__global__ void add(float *numbers)
{
    float *own = &numbers[blockIdx.x * blockDim.x + threadIdx.x];
    float sum = *own;

#pragma unroll
    for (int i = 0; i < ADDITIONS; i++)
        asm volatile("add.rn.f32 %0, %0, %0;" : "+f"(sum));
    *own = sum;
}

/* Far more than any cache holds. */
__global__ void copy(const uint4 *from, uint4 *to)
{
    size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;

    to[index] = from[index];
}

static char *memory;

static void check_launch()
{
    cudaError_t error = cudaGetLastError();

    if (error != cudaSuccess) {
        printf("FAILED to launch: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void run_add()
{
    add<<<BLOCKS, THREADS>>>(reinterpret_cast<float *>(memory));
    check_launch();
}

static void run_copy()
{
    copy<<<BYTES / sizeof(uint4) / THREADS, THREADS>>>(reinterpret_cast<uint4 *>(memory),
                                                       reinterpret_cast<uint4 *>(memory + BYTES));
    check_launch();
}

static void compare(const char *event, const char *when, double counted, double known, double slack)
{
    bool is_right = counted >= known * (1 - slack) && counted <= known * (1 + slack);

    printf("%s %s %s: %.0f, and %.0f is known\n", is_right ? "ok" : "FAILED", event, when, counted, known);
    failures += !is_right;
}

static void check(const char *event, void (*run)(), double known, double slack)
{
    struct tally_set *set;
    int64_t first = -1, both = -1;

    run();
    for (int window = 0; window < 2; window++) {
        bool works = (window > 0 || tally_set_open(&set, event, NULL) == 0) && tally_set_start(set) == 0;

        run();
        works = works && tally_set_read_counts(set, &first) == 0;
        run();
        run();
        if (!works || tally_set_stop_counts(set, &both) != 0) {
            printf("FAILED %s\n", tally_last_error());
            failures++;
            break;
        }
        compare(event, "at a read", first, known, slack);
        compare(event, "at the stop", both, 3 * known, slack);
    }
    tally_set_close(set);
}

int main(int argc, char **argv)
{
    if (cudaMalloc(&memory, 2 * BYTES) != cudaSuccess) {
        printf("FAILED cudaMalloc: %s\n", cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    if (argc > 1 && strcmp(argv[1], "plain") == 0) {
        run_add();
        return cudaDeviceSynchronize() != cudaSuccess;
    }
    check("cuda:::sm__warps_launched.sum", run_add, BLOCKS * THREADS / 32, 0);
    check("cuda:::smsp__sass_thread_inst_executed_op_fadd_pred_on:stat=sum:device=0", run_add,
          double(BLOCKS) * THREADS * ADDITIONS, 0);
    check("cuda:::dram__bytes_read.sum", run_copy, BYTES, 0.1);
    check("cuda:::dram__bytes_write.sum", run_copy, BYTES, 0.1);
    return failures > 0;
}
