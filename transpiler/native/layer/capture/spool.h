/* The spool: the directory to which the processes of a run write what they capture. */
#ifndef CLPORT_LAYER_CAPTURE_SPOOL_H
#define CLPORT_LAYER_CAPTURE_SPOOL_H

#include "../dispatch.h"

#include "../../launch/text.h"
#include "../../os/compiler.h"

#include <stdatomic.h>
#include <stddef.h>

/* The counters that all processes of a run share, in the spool's file "counters". */
typedef struct clport_spool_counters {
    atomic_size_t total_size;    /* of all launch files */
    atomic_size_t failure_count; /* the files that could not be created */
} clport_spool_counters;

/* `clport run --capture` creates the directory and converts its files to sources; clport/capture/spool.py
 * reads them. Capturing must not change the result of any call. */
typedef struct clport_spool_state {
    clport_text directory;
    clport_spool_counters *counters;
} clport_spool_state;

/* The spool of this process. */
CLPORT_EXTERN clport_spool_state clport_spool;

/* Use `directory`, which may be NULL, as the spool. Return whether it is one, which enables capturing. */
CLPORT_FUNCTION int clport_open_spool(const char *directory);

/* A spool file. It is memory-mapped, so that the data that a driver reads into it survives a crash. */
typedef struct clport_spool_file {
    clport_text path;
    char *data;
    size_t size;
} clport_spool_file;

/* Unmap and free `file`. It stays in the spool. */
CLPORT_FUNCTION void clport_close_spool_file(clport_spool_file *file);

/* Create a spool file whose name starts with `kind`. It holds `header`, `data_size` zeros, and a last byte
 * that the caller sets to 1 when the file is complete. Return NULL if the disk is full. */
CLPORT_FUNCTION clport_spool_file *clport_create_spool_file(const char *kind, const clport_text *header,
                                                            size_t data_size);

/* Write `text` to a complete spool file whose name starts with `kind`. */
CLPORT_FUNCTION void clport_spool_text(const char *kind, const clport_text *text);

#endif /* CLPORT_LAYER_CAPTURE_SPOOL_H */
