#include "trace/read/unpack/unpack.h"

#include <pthread.h>
#include <unistd.h>

bool unpack_load(struct library *library, int fd, const char **problem)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);

    bool is_loaded = !library->reason[0] && library_load(library);
    pthread_mutex_unlock(&mutex);
    if (!is_loaded) {
        *problem = library->reason;
        close(fd);
    }
    return is_loaded;
}
