/* The launch plan, which maps a kernel's original arguments to those of the lowered kernel. */
#ifndef CLPORT_LAUNCH_PLAN_H
#define CLPORT_LAUNCH_PLAN_H

#include "../os/compiler.h"
#include "opencl.h"

#include <stddef.h>

/* The image types, with the values of CL_MEM_OBJECT_IMAGE*. OpenCL 1.1 headers define only two of those. */
typedef enum clport_shape {
#include "../generated/image_shapes.inc"
} clport_shape;

/*
 * How the pixels of an image parameter are stored: as the native image, in a buffer, as a 2D array with a layer for
 * each slice, or as one 2D image with slice z at (z % columns * width, z / columns * height).
 */
typedef enum clport_image_storage {
#include "../generated/image_storages.inc"
    CLPORT_STORAGE_COUNT
} clport_image_storage;

/* The kinds from CLPORT_PARAMETER_LAYOUT on are implicit arguments, which follow the original ones. */
typedef enum clport_parameter_kind {
#include "../generated/parameter_kinds.inc"
} clport_parameter_kind;

/*
 * What a launch may do when the driver rejects its work-groups. FREE: use any. INDEXED: use smaller ones, with emulated
 * IDs. SHARED: launch those of each size separately. FIXED: nothing.
 */
typedef enum clport_work_group_dependence {
#include "../generated/work_group_dependences.inc"
} clport_work_group_dependence;

/* An original or implicit parameter of a kernel. */
typedef struct clport_parameter {
#include "../generated/parameter_members.inc"
} clport_parameter;

/* The parameters and work-group requirements of a kernel. */
typedef struct clport_kernel_plan {
#include "../generated/kernel_members.inc"
} clport_kernel_plan;

/* A -D option of the translation. */
typedef struct clport_macro {
    const char *name;
    const char *parameters; /* "(a, b)" or "" */
    const char *value;      /* NULL: it was not defined */
    int is_constrained;     /* a lowering depends on it, so the output is valid for this value only */
} clport_macro;

/* The penalty of a variant for a condition that the host's options do not satisfy. */
typedef enum clport_condition_weight {
#include "../generated/condition_weights.inc"
} clport_condition_weight;

/* The value that a variant expects of one build option in which the variants differ. */
typedef struct clport_condition {
    const char *name;     /* a macro, or a flag with its dash */
    const char *value;    /* what follows the name, such as "=4"; NULL: it is not set */
    int holds_by_default; /* the result if the host's options do not mention `name` */
    clport_condition_weight weight;
} clport_condition;

/* Consecutive elements of a plan's `source`. */
typedef struct clport_source_range {
    size_t first, count;
} clport_source_range;

/* One of several sets of options that a source was translated for. Its lists end with a zeroed element. */
typedef struct clport_variant {
    const char *options;
    const clport_source_range *source_ranges; /* its text, within the `source` that all variants share */
    const clport_condition *conditions;
} clport_variant;

/* The translated source of one variant, and everything needed to build it and launch its kernels. */
typedef struct clport_plan {
#include "../generated/plan_members.inc"
} clport_plan;

/* The macro that enables the emulation of work-item IDs in a build. */
#define CLPORT_ID_EMULATION_MACRO "CLPORT_WHOLE_GROUPS"

/*
 * Return the OpenCL C that precedes the source in a build that defines CLPORT_ID_EMULATION_MACRO, as a NULL-terminated
 * array of strings.
 */
CLPORT_FUNCTION const char *const *clport_get_id_emulation_source(void);

/*
 * Return the index in the driver's kernel of the argument `index` of `plan`. The buffer of packed arguments takes the
 * index of the first of them, and the others have none.
 */
CLPORT_FUNCTION cl_uint clport_get_driver_argument_index(const clport_kernel_plan *plan, cl_uint index);

/* Return whether `parameter` is an image that is read or written. */
CLPORT_FUNCTION int clport_is_image_parameter(const clport_parameter *parameter);

/* Return the name of `shape` for error messages, such as "2D array". */
CLPORT_FUNCTION const char *clport_get_shape_name(clport_shape shape);

/* Return the kernel of `plan` that is called `name` in the original source, or NULL. */
CLPORT_FUNCTION const clport_kernel_plan *clport_find_kernel_plan(const clport_plan *plan, const char *name);

#endif /* CLPORT_LAUNCH_PLAN_H */
