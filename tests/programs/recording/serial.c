/* Works for 0.05 s in main and sleeps for 0.5 s before it. With an argument it ends by exit with that status. */
#include "work.h"

#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void before_main(void)
{
    usleep(500000);
}

int main(int argc, char **argv)
{
    work(0.05);
    if (argc > 1) {
        exit((int)strtol(argv[1], NULL, 10));
    }
    return 0;
}
