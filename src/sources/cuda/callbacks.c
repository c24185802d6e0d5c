#include "sources/cuda/callbacks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "vendor/nvidia/cupti.h"

/* fork() need not wait for it, since a forked child cannot use CUDA. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned total_count;
static unsigned counts[LISTENER_COUNT];
static cupti_callback *_Atomic functions[LISTENER_COUNT];
static struct cupti_subscriber *subscriber;

static void on_callback(void *unused, int domain, uint32_t id, const void *data)
{
    for (size_t i = 0; i < LISTENER_COUNT; i++) {
        cupti_callback *function = functions[i];

        if (function)
            function(unused, domain, id, data);
    }
}

static int subscribe(void)
{
    int result = cupti.subscribe(&subscriber, on_callback, NULL);

    if (result != CUPTI_OK)
        return result;
    result = cupti.enable_domain(1, subscriber, CUPTI_OF_DRIVER);
    if (result == CUPTI_OK)
        result = cupti.enable_domain(1, subscriber, CUPTI_OF_RESOURCES);
    if (result != CUPTI_OK)
        cupti.unsubscribe(subscriber);
    return result;
}

int callbacks_begin(enum listener listener, cupti_callback *function)
{
    pthread_mutex_lock(&mutex);

    int result = total_count == 0 ? subscribe() : CUPTI_OK;
    if (result == CUPTI_OK) {
        functions[listener] = function;
        counts[listener]++;
        total_count++;
    }
    pthread_mutex_unlock(&mutex);
    return result;
}

void callbacks_end(enum listener listener)
{
    pthread_mutex_lock(&mutex);
    if (--counts[listener] == 0)
        functions[listener] = NULL;
    if (--total_count == 0)
        cupti.unsubscribe(subscriber);
    pthread_mutex_unlock(&mutex);
}
