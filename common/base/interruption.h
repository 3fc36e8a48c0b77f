/* Ending on Ctrl-C, or a like signal, with nothing left behind. */
#ifndef DPERF_COMMON_BASE_INTERRUPTION_H
#define DPERF_COMMON_BASE_INTERRUPTION_H

/* From now on such a signal stops the process's descendants, removes its temporary paths and then ends it. A signal
 * that is ignored, as under nohup, stays so. Code that must wind down in its own way blocks the signals meanwhile. */
void dperf_clean_up_on_signals(void);

/* A file or folder to remove on such a signal. The string must last until it is forgotten, which goes by its address.
 */
void dperf_note_temporary(const char *path);
void dperf_forget_temporary(const char *path);

#endif
