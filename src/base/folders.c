#include "base/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool make_folders(char *path)
{
    size_t length = strlen(path);

    for (size_t end = 1; end <= length; end++) {
        char ending = path[end];

        if (ending != '/' && ending != '\0')
            continue;
        path[end] = '\0';
        if (mkdir(path, ACCESSPERMS) < 0 && errno != EEXIST)
            return false;
        path[end] = ending;
    }
    return true;
}
