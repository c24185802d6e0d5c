/* The drift between two ranks is the one that leaves the longest round trip between their fastest
 * messages. The ranks' own drifts are those that agree best with all pairs, by least squares. */
#include "trace/transform/clocks/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/containers/id_map.h"

enum {
    BISECTIONS = 32,
    ITERATIONS_MIN = 50
};

/* No round trip is trusted to be known more exactly. */
static const double ROUND_TRIP_MIN_NS = 1000;

/* A message between a pair. Its time is by the second rank's clock. */
struct point {
    double time_ns, latency_ns;
};

struct pair {
    uint32_t first, second;
    struct buffer there, back; /* struct point */
    double drift;              /* of the second against the first */
    double weight;             /* 0 if the messages do not tell it */
};

/* ---- One pair ---- */

static struct point fastest_at(const struct buffer *points, double drift)
{
    struct point fastest = { 0, INFINITY };

    BUFFER_FOR_EACH (const struct point, point, points)
        if (point->latency_ns + drift * point->time_ns < fastest.latency_ns)
            fastest = (struct point){ point->time_ns, point->latency_ns + drift * point->time_ns };
    return fastest;
}

/* Of the round trip, as the drift rises. It falls from positive to negative. */
static double slope_at(const struct pair *pair, double drift)
{
    return fastest_at(&pair->there, drift).time_ns - fastest_at(&pair->back, -drift).time_ns;
}

static void estimate_pair(struct pair *pair, double limit)
{
    double low = -limit;
    double high = limit;
    double span_ns = MIN(slope_at(pair, low), -slope_at(pair, high));

    if (pair->there.length == 0 || pair->back.length == 0 || span_ns <= 0)
        return;
    for (int i = 0; i < BISECTIONS; i++) {
        pair->drift = (low + high) / 2;
        *(slope_at(pair, pair->drift) > 0 ? &low : &high) = pair->drift;
    }

    double round_trip_ns = fastest_at(&pair->there, pair->drift).latency_ns +
                           fastest_at(&pair->back, -pair->drift).latency_ns;
    double precision = span_ns / MAX(fabs(round_trip_ns), ROUND_TRIP_MIN_NS);
    pair->weight = precision * precision;
}

static void list_pairs(const struct network *network, const struct buffer *messages,
                       struct buffer *pairs)
{
    struct id_map places = { 0 };

    BUFFER_FOR_EACH (const struct route_message, message, messages) {
        const struct route *route = &network->routes[message->route];
        uint32_t first = MIN(route->from, route->to);
        uint32_t second = MAX(route->from, route->to);
        uint64_t key = (uint64_t)first << 32 | second;

        if (id_map_get_index(&places, key) == SIZE_MAX) {
            id_map_put_index(&places, key, BUFFER_COUNT(pairs, struct pair));
            BUFFER_ADD(pairs, struct pair, first, second);
        }

        struct pair *pair = &BUFFER_ITEMS(pairs, struct pair)[id_map_get_index(&places, key)];
        bool is_there = route->to == second;
        BUFFER_ADD(is_there ? &pair->there : &pair->back, struct point,
                   is_there ? message->received_after : message->sent_after,
                   (double)message->latency_ns);
    }
    id_map_free(&places);
}

/* ---- All pairs ---- */

/* The vectors of the method of conjugate gradients, at one rank. */
struct unknown {
    double residual, direction, product;
};

/* Multiplies the directions by the Laplacian of the graph of pairs. Returns their dot product with
 * the result. */
static double multiply(const struct buffer *pairs, struct unknown *unknowns, size_t count)
{
    double dot = 0;

    for (size_t i = 0; i < count; i++)
        unknowns[i].product = 0;
    BUFFER_FOR_EACH (const struct pair, pair, pairs) {
        double difference = unknowns[pair->second].direction - unknowns[pair->first].direction;

        unknowns[pair->second].product += pair->weight * difference;
        unknowns[pair->first].product -= pair->weight * difference;
        dot += pair->weight * difference * difference;
    }
    return dot;
}

static double residual_squares(const struct unknown *unknowns, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += unknowns[i].residual * unknowns[i].residual;
    return sum;
}

/* Starting from zeros, it finds the solution whose changes add up to nothing. */
static void solve(const struct buffer *pairs, size_t count, double *changes)
{
    static const double TOLERANCE = 1e-18; /* of the squares, against those at the start */
    struct unknown *unknowns = must_have(calloc(count, sizeof *unknowns));

    BUFFER_FOR_EACH (const struct pair, pair, pairs) {
        unknowns[pair->second].residual += pair->weight * pair->drift;
        unknowns[pair->first].residual -= pair->weight * pair->drift;
    }

    double squares = residual_squares(unknowns, count);
    double enough = squares * TOLERANCE;
    double kept_share = 0;
    for (size_t round = 0; round < ITERATIONS_MIN + 2 * count && squares > enough; round++) {
        for (size_t i = 0; i < count; i++)
            unknowns[i].direction = unknowns[i].residual + kept_share * unknowns[i].direction;

        double step = squares / multiply(pairs, unknowns, count);
        if (!isfinite(step))
            break;
        for (size_t i = 0; i < count; i++) {
            changes[i] += step * unknowns[i].direction;
            unknowns[i].residual -= step * unknowns[i].product;
        }

        double before = squares;
        squares = residual_squares(unknowns, count);
        kept_share = squares / before;
    }
    free(unknowns);
}

void estimate_drifts(const struct network *network, const struct buffer *messages, double limit,
                     double *changes)
{
    struct buffer pairs = { 0 };

    list_pairs(network, messages, &pairs);
    BUFFER_FOR_EACH (struct pair, pair, &pairs) {
        estimate_pair(pair, limit);
        buffer_free(&pair->there);
        buffer_free(&pair->back);
    }
    memset(changes, 0, network->rank_count * sizeof *changes);
    solve(&pairs, network->rank_count, changes);
    buffer_free(&pairs);
}
