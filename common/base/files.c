#include "common/base/files.h"

#include "common/base/interruption.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool dperf_read_file(const char *path, size_t limit, dperf_bytes *content, dperf_error *error)
{
    FILE *const stream = fopen(path, "rbe");
    if (!stream) {
        return dperf_fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    struct stat status;
    bool too_large = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > limit;
    char block[16384];
    for (size_t total = 0, size = sizeof block; !too_large && size == sizeof block;) {
        size = fread(block, 1, sizeof block, stream);
        dperf_bytes_add(content, block, size);
        total += size;
        too_large = total > limit;
    }
    const int cause = ferror(stream) ? errno : 0;
    fclose(stream);
    if (too_large) {
        return dperf_fail(error, "%s is larger than the limit of %zu bytes", path, limit);
    }
    return !cause || dperf_fail(error, "cannot read %s: %s", path, strerror(cause));
}

static void release(dperf_output *output)
{
    dperf_forget_temporary(output->temporary);
    free(output->path);
    free(output->temporary);
    *output = (dperf_output){0};
}

bool dperf_output_open(dperf_output *output, const char *path, bool replace, dperf_error *error)
{
    *output = (dperf_output){0};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const bool is_special = exists && !S_ISREG(status.st_mode);
    if (exists && !is_special && !replace) {
        return dperf_fail(error, "%s exists; choose another name, or replace it with --force", path);
    }
    /* Resolved, so that a symbolic link keeps pointing at the new content. */
    output->path = exists && !is_special ? realpath(path, NULL) : NULL;
    if (!output->path) {
        output->path = dperf_copy_string(path);
    }
    output->temporary = is_special ? NULL : dperf_format("%s.%ld.part", output->path, (long)getpid());
    dperf_note_temporary(output->temporary);
    output->stream = fopen(is_special ? path : output->temporary, "wbe");
    if (!output->stream) {
        dperf_fail(error, "cannot write %s: %s", path, strerror(errno));
        release(output);
        return false;
    }
    return true;
}

bool dperf_output_commit(dperf_output *output, dperf_error *error)
{
    const bool written = !ferror(output->stream);
    const bool whole =
        fclose(output->stream) == 0 && written && (!output->temporary || rename(output->temporary, output->path) == 0);
    output->stream = NULL;
    if (whole) {
        release(output);
        return true;
    }
    dperf_fail(error, "cannot write %s: %s", output->path, strerror(errno));
    dperf_output_discard(output);
    return false;
}

void dperf_output_discard(dperf_output *output)
{
    if (output->stream) {
        fclose(output->stream);
    }
    if (output->temporary) {
        unlink(output->temporary);
    }
    release(output);
}

bool dperf_can_write(const char *path, bool replace, dperf_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)) {
        return true; /* opening it would use it up */
    }
    dperf_output output;
    if (!dperf_output_open(&output, path, replace, error)) {
        return false;
    }
    dperf_output_discard(&output);
    return true;
}

bool dperf_write_file(const char *path, const void *data, size_t size, dperf_error *error)
{
    dperf_output output;
    if (!dperf_output_open(&output, path, true, error)) {
        return false;
    }
    if (size) {
        fwrite(data, 1, size, output.stream);
    }
    return dperf_output_commit(&output, error);
}

const char *dperf_temporary_folder(void)
{
    const char *const chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

char *dperf_make_scratch(const char *parent, dperf_error *error)
{
    parent = parent ? parent : dperf_temporary_folder();
    char *const pattern = dperf_format("%s/.dperf-XXXXXX", parent);
    char *const path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!path) {
        dperf_fail(error, "cannot make a working folder in %s: %s", parent, strerror(errno));
    }
    dperf_note_temporary(path);
    free(pattern);
    return path;
}

/* A program may have left folders that cannot be read or changed. */
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    if (kind == FTW_DNR && chmod(path, S_IRWXU) == 0 && access(path, R_OK) == 0) {
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    } else if (remove(path) != 0 && errno == EACCES && walk->level > 0) {
        char *const parent = dperf_format("%.*s", walk->base, path);
        chmod(parent, S_IRWXU);
        remove(path);
        free(parent);
    }
    return 0;
}

void dperf_remove_scratch(char *path)
{
    if (path) {
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
    dperf_forget_temporary(path);
    free(path);
}
