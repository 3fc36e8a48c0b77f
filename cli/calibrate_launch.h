/* Launching the calibration probe, and collecting what it prints. */
#ifndef DPERF_CLI_CALIBRATE_LAUNCH_H
#define DPERF_CLI_CALIBRATE_LAUNCH_H

#include "predictor/calibration/measurements.h"
#include "runtime/session/launch.h"

/* `launch` names the MPI, the launcher and the ranks, and no program. With the ranks left at 0 it takes two, and a
 * third in a second launch if those two were on different nodes. Signals must be held. */
bool dperf_run_probe(const dperf_launch *launch, double seconds, dperf_measurements *measured, dperf_error *error);

/* The MPI of the launcher, or else of mpiexec on PATH, or else one whose probe is installed. */
const dperf_mpi *dperf_guess_probe_mpi(const dperf_strings *launcher);

#endif
