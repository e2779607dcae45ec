/* The decoder of the translations that glue/wire_format.py encodes. */
#ifndef CLPORT_API_TRANSLATIONS_H
#define CLPORT_API_TRANSLATIONS_H

#include "../launch/common.h"
#include "../launch/opencl.h"
#include "../launch/plan.h"
#include "../launch/text.h"
#include "../os/compiler.h"

#include <stddef.h>

/* The results of clGetKernelArgInfo for a parameter of the original source. */
typedef struct clport_declaration {
#include "../generated/declaration_members.inc"
} clport_declaration;

/* The properties of a kernel that the host can query and its plan does not have. */
typedef struct clport_signature {
#include "../generated/signature_members.inc"
} clport_signature;

/* A provider's response for one build: the outcome, and the plan if the kernels are known. */
typedef struct clport_translation {
    clport_text fields;  /* the strings below point into it */
    cl_int status;       /* of the build, as far as clport can tell */
    int is_pass_through; /* the driver can take the host's own source and options */
    const char *log, *summary;
    const char *rejected_kernels; /* the space-separated names of the kernels that cannot be lowered */
    clport_bytes file_snapshot;   /* the files that the provider looked up on disk; see units.h */
    int has_plan;
    clport_plan plan;
    const char *source[2];
    clport_kernel_plan *kernels;
    clport_signature *signatures; /* in the order of the kernels */
} clport_translation;

/* Free everything that `translation` owns, and zero it. */
CLPORT_FUNCTION void clport_free_translation(clport_translation *translation);

/* Decode `translation->fields` into the other members. Empty fields leave the program to the driver. */
CLPORT_FUNCTION void clport_read_translation(clport_translation *translation);

/*
 * Append to `response` the leading fields of a translation: `status`, `is_pass_through`, `log` and `file_snapshot`.
 * Those of a plan may follow.
 */
CLPORT_FUNCTION void clport_encode_outcome(clport_text *response, cl_int status, int is_pass_through, const char *log,
                                           const clport_text *file_snapshot);

/*
 * Return whether the plan of `translation` has the kernels and argument counts of `driver_program`. If so, put its
 * kernels in the driver's order.
 */
CLPORT_FUNCTION int clport_align_with_driver(clport_translation *translation, cl_program driver_program);

#endif /* CLPORT_API_TRANSLATIONS_H */
