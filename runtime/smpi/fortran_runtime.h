/* gfortran's library holds a process's units, arguments and random numbers, so each rank has a copy of it. */
#ifndef DPERF_RUNTIME_SMPI_FORTRAN_RUNTIME_H
#define DPERF_RUNTIME_SMPI_FORTRAN_RUNTIME_H

/* Before any rank is loaded. */
void dperf_fortran_prepare(void);

/* Once the current rank's copies are loaded. It does nothing for a program without Fortran. */
void dperf_fortran_begin_rank(int argc, char **argv);
/* Writes out the units that the current rank has left open. */
void dperf_fortran_end_rank(void);

/* Before and after the ranks' variables are exchanged. */
void dperf_fortran_park(void);
void dperf_fortran_resume(void);

#endif
