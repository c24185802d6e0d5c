#include "pmu_tables/json_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

/* Intel's largest file has 3 MB. */
enum {
    FILE_SIZE_MAX = 64 << 20
};

static int fail_to_read(const char *path)
{
    int error = errno;
    int result = fail_errno(error, path);

    return error == ENOENT || error == EISDIR ? TALLY_EINVAL : result;
}

int read_text_file(char **text, const char *path)
{
    static const char MARK[] = "\xef\xbb\xbf";
    struct stat status;

    *text = NULL;
    if (stat(path, &status) < 0)
        return fail_to_read(path);
    if (!S_ISREG(status.st_mode) || status.st_size > FILE_SIZE_MAX)
        return fail(TALLY_EINVAL, "%s: not a plain file of at most 64 MiB", path);

    FILE *file = fopen(path, "re");
    if (!file)
        return fail_to_read(path);

    char *bytes = malloc((size_t)status.st_size + 1);
    size_t length = bytes ? fread(bytes, 1, (size_t)status.st_size, file) : 0;
    int result = !bytes || ferror(file) ? fail_to_read(path) : 0;
    fclose(file);
    if (bytes && result == 0 && memchr(bytes, '\0', length))
        result = fail(TALLY_EINVAL, "%s:1: it has NUL bytes; save it as UTF-8", path);
    if (!bytes || result < 0) {
        free(bytes);
        return result;
    }
    bytes[length] = '\0';
    if (strncmp(bytes, MARK, strlen(MARK)) == 0)
        memset(bytes, ' ', strlen(MARK));
    *text = bytes;
    return 0;
}

int json_file_read(struct json_file *file, const char *path)
{
    const char *failure = json_load_library();
    struct json_error error;

    *file = (struct json_file){ path };
    if (failure)
        return fail(TALLY_EUNSUPPORTED, "reading TALLY_EVENT_PATH needs jansson (%s)", failure);

    int result = read_text_file(&file->text, path);
    if (result < 0)
        return result;
    file->root = json_parse(file->text, &error);
    if (file->root)
        return 0;
    json_file_free(file);
    return fail(TALLY_EINVAL, "%s:%d: %s", path, error.line, error.text);
}

void json_file_free(struct json_file *file)
{
    json_destroy(file->root);
    free(file->text);
    *file = (struct json_file){ 0 };
}

int json_file_line_of(const struct json_file *file, const char *string)
{
    const char *found = *string ? file->text : NULL;
    int line = 1;

    while (found && (found = strstr(found + 1, string)))
        if (found[-1] == '"' && found[strlen(string)] == '"')
            break;
    for (const char *at = file->text; found && at < found; at++)
        line += *at == '\n';
    return line;
}
