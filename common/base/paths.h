/* Where programs and the parts of an installation are. Results are the caller's to free. */
#ifndef DPERF_COMMON_BASE_PATHS_H
#define DPERF_COMMON_BASE_PATHS_H

/* A path in the installation that the running command in bin/ belongs to, such as "lib/dperf/dperf-replay". */
char *dperf_installed_path(const char *relative);

/* For a library in lib/, whose own path then stands for the running command's. */
void dperf_set_installed_part(const char *path);

/* The file that a shell would run for `name`, or NULL. */
char *dperf_find_program(const char *name);

/* What follows the last slash. Points into `path`. */
/* Makes the folder for what dperf can work out again. NULL for a user without a home. */
char *dperf_cache_folder(void);

const char *dperf_base_name(const char *path);

#endif
