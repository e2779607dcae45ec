/* Selection of the variant of a source that matches the build options. */
#ifndef CLPORT_LAUNCH_VARIANTS_H
#define CLPORT_LAUNCH_VARIANTS_H

#include "../os/compiler.h"
#include "opencl.h"
#include "plan.h"
#include "text.h"

#include <stddef.h>

/* Return whether `options` satisfy `condition`. */
CLPORT_FUNCTION int clport_evaluate_condition(const clport_condition *condition, const char *options);

/*
 * Store in `index` which of the NULL-terminated `plans` is valid for `options` and closest to them. If none is valid,
 * append the reason to `message` and return an error.
 */
CLPORT_FUNCTION cl_int clport_select_variant(const clport_plan *const *plans, const char *options, size_t *index,
                                             clport_text *message);

#endif /* CLPORT_LAUNCH_VARIANTS_H */
