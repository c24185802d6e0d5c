/* One matrix product in two orders of its loops. The first walks down columns, and misses the
 * cache. The program knows nothing of Tally. */
#include <stdio.h>

enum {
    N = 1216
};

static double a[N][N], b[N][N], c[N][N];

static void fill(void)
{
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = b[i][j] = 1;
            c[i][j] = 0;
        }
    }
}

static void multiply_by_columns(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                c[i][j] += a[i][k] * b[k][j];
}

static void multiply_by_rows(void)
{
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
}

int main(void)
{
    fill();
    multiply_by_columns();
    multiply_by_rows();
    if (c[0][0] != 2 * N) {
        fputs("the product is wrong\n", stderr);
        return 1;
    }
    return 0;
}
