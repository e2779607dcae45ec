/* The launch plan, which maps a kernel's original arguments to those of the lowered kernel. */
#include "plan.h"

#include "common.h"

#include <string.h>

const char *const *clport_get_id_emulation_source(void)
{
    static const char *const pieces[] = {
#include "../generated/id_emulation.inc"
        NULL,
    };
    return pieces;
}

cl_uint clport_get_driver_argument_index(const clport_kernel_plan *plan, cl_uint index)
{
    cl_uint packed_count = 0;
    for (cl_uint i = 0; plan->packed_size && i < index; i++)
        packed_count += plan->parameters[i].packed_size != 0;
    return packed_count ? index - packed_count + 1 : index;
}

int clport_is_image_parameter(const clport_parameter *parameter)
{
    return parameter->kind == CLPORT_PARAMETER_READ_IMAGE || parameter->kind == CLPORT_PARAMETER_WRITTEN_IMAGE;
}

const char *clport_get_shape_name(clport_shape shape)
{
    static const char *const names[] = {"2D", "3D", "2D array", "1D", "1D array", "1D buffer"};
    size_t index = (size_t)shape - CLPORT_IMAGE_2D;
    return index < CLPORT_ARRAY_LENGTH(names) ? names[index] : "unknown";
}

const clport_kernel_plan *clport_find_kernel_plan(const clport_plan *plan, const char *name)
{
    const clport_kernel_plan *kernel = plan->kernels;
    while (kernel->name && strcmp(kernel->name, name) != 0)
        kernel++;
    return kernel->name ? kernel : NULL;
}
