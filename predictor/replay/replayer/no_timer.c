/* SMPI reads the thread's CPU clock on entering and leaving every call, to time the program's own code in between.
 * A replay has no use for that, and the two system calls are a fifth of its cost. These take the place of SimGrid's
 * functions; where its library does not allow that, the replay is only slower. */

__attribute__((visibility("default"))) void smpi_bench_begin(void);
__attribute__((visibility("default"))) void smpi_bench_end(void);

void smpi_bench_begin(void)
{
}

void smpi_bench_end(void)
{
}
