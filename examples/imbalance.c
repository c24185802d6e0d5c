/* Sums the forces between all pairs of some particles, on several MPI ranks.
 *
 * Particle i meets the i before it. So if each rank takes one block of the particles, the last has
 * far the most to do. With the argument "cyclic", the ranks take them in turns. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <mpi.h>
#include <tally/tally.h>

enum {
    PARTICLE_COUNT = 16000,
    STEP_COUNT = 10
};

static double force_on(int particle)
{
    double force = 0;

    for (int other = 0; other < particle; other++)
        force += 1.0 / (particle - other) / (particle - other);
    return force;
}

static double own_forces(int rank, int rank_count, bool is_cyclic)
{
    double sum = 0;

    for (int i = 0; i < PARTICLE_COUNT; i++) {
        int owner = is_cyclic ? i % rank_count : i * rank_count / PARTICLE_COUNT;

        if (owner == rank)
            sum += force_on(i);
    }
    return sum;
}

int main(int argc, char **argv)
{
    bool is_cyclic = argc > 1 && strcmp(argv[1], "cyclic") == 0;
    int rank;
    int rank_count;
    double total = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (int step = 0; step < STEP_COUNT; step++) {
        tally_region_begin("step");

        tally_region_begin("forces");
        double own = own_forces(rank, rank_count, is_cyclic);
        tally_region_end("forces");

        tally_region_begin("reduce");
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        tally_region_end("reduce");

        tally_region_end("step");
    }
    if (rank == 0)
        printf("total force: %.3f\n", total);
    return MPI_Finalize();
}
