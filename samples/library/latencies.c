/* latencies TRACE PLATFORM: predicts a trace with the platform's latency, and with ten times that.
 *
 *     cc latencies.c $(pkg-config --cflags --libs dperf) */
#include <dperf.h>
#include <stdio.h>

static int fail(void)
{
    fprintf(stderr, "%s\n", dperf_last_error());
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: latencies TRACE PLATFORM\n", stderr);
        return 2;
    }
    dperf_file *const trace = dperf_file_open(argv[1]);
    if (!trace) {
        return fail();
    }
    const char *const changes[][2] = {{"latency=1x", NULL}, {"latency=10x", NULL}};
    for (int i = 0; i < 2; i++) {
        dperf_answer *const answer = dperf_file_predict(trace, argv[2], 0, changes[i]);
        if (!answer) {
            return fail();
        }
        printf("%s %.9g\n", changes[i][0], dperf_answer_seconds(answer, DPERF_SECONDS_PREDICTED));
        for (size_t j = 0; dperf_answer_warning(answer, j); j++) {
            fprintf(stderr, "warning: %s\n", dperf_answer_warning(answer, j));
        }
        dperf_answer_free(answer);
    }
    dperf_file_close(trace);
    return 0;
}
