/* shuffle_files SEED OPERATIONS [FAR_FOLDER]: rank 0 changes files at random, itself and through child processes.
 * It prints whether each operation worked, and then all that it finds in the working folder. With a far folder, it also
 * tries to change that by its absolute path, which follows a letter so that dperf does not see it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long long state;

static unsigned pick(unsigned count)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(state >> 33) % count;
}

static int put(const char *path, const char *mode)
{
    FILE *const file = fopen(path, mode);
    return !file || (fprintf(file, "wrong %u\n", pick(1000)) < 0) + fclose(file);
}

static int put_mapped(const char *path)
{
    const int file = open(path, O_RDWR);
    char *const bytes = file < 0 || ftruncate(file, 8) ? MAP_FAILED : mmap(NULL, 8, PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return bytes == MAP_FAILED || munmap(memset(bytes, 'm', 8), 8);
}

static int shell(const char *format, const char *one, const char *other)
{
    char command[2048];
    const int start = sprintf(command, "exec 2>/dev/null; ");
    snprintf(command + start, sizeof command - start, format, one, other);
    return system(command);
}

static int change(const char *prefix)
{
    static const char *const files[] = {"a",       "b",          "new",   "link",     "out/a",
                                        "out/new", "out/deep/a", "old/a", "../beside"};
    static const char *const folders[] = {"out", "old", "out/deep", "made"};
    char file[2][1024], folder[2][1024];
    for (int i = 0; i < 2; i++) {
        snprintf(file[i], sizeof file[i], "%s%s", prefix, files[pick(8)]);
        snprintf(folder[i], sizeof folder[i], "%s%s", prefix, folders[pick(4)]);
    }
    switch (pick(20)) {
    case 0:
        return put(file[0], "w");
    case 1:
        return put(file[0], "a");
    case 2:
        return put(file[0], "r+");
    case 3:
        return put(files[8], "a");
    case 4:
        return put_mapped(file[0]);
    case 5:
        return (int)syscall(SYS_truncate, file[0], 2);
    case 6:
        return unlink(file[0]);
    case 7:
        return rename(file[0], file[1]);
    case 8:
    case 9:
        return rename(folder[0], folder[1]);
    case 10:
        return mkdir(folder[0], 0777);
    case 11:
        return rmdir(folder[0]);
    case 12:
        return symlink("b", file[0]);
    case 13:
        return chmod(file[0], 0600);
    case 14:
        return utimensat(AT_FDCWD, file[0], NULL, 0);
    case 15:
        return shell("cp %s %s", file[0], file[1]);
    case 16:
        return shell("mv %s %s", folder[0], folder[1]);
    case 17:
        return shell("rm -rf %s && mkdir %s", folder[0], folder[1]);
    case 18:
        return shell("env -i /bin/sh -c 'echo child >>%s; : >%s'", file[0], file[1]);
    default:
        return shell("cd %s && echo inside >a", folder[0], "");
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    state = strtoull(argv[1], NULL, 10);
    if (rank == 0) {
        printf("seen ");
        for (int left = atoi(argv[2]); left > 0; left--) {
            putchar(change(argc > 3 && pick(3) == 0 ? argv[3] + 1 : "") ? '-' : '+');
            fflush(stdout);
        }
        putchar('\n');
        fflush(stdout);
        shell("{ find . -printf '%%p %%y %%m\\n'; grep -r '' .; cat ../beside; } | sort | sed 's/^/seen /'", "", "");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
