/* The loader's interface to a test's layer. The file that includes this defines `set_entry_points`. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

/* The dispatch table of the next layer or the driver. */
static cl_icd_dispatch next;

/* Store the functions that the layer intercepts in `table`. */
static void set_entry_points(cl_icd_dispatch *table);

cl_int clGetLayerInfo(cl_uint query, size_t capacity, void *result, size_t *size)
{
    enum { api_version = 0x4240 };
    if (query != api_version || capacity < sizeof(cl_uint))
        return CL_INVALID_VALUE;
    *(cl_uint *)result = 100;
    if (size)
        *size = sizeof(cl_uint);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next_table, cl_uint *count_ret, const cl_icd_dispatch **table)
{
    /* The second element has space for the entries of newer loaders. */
    static cl_icd_dispatch layer_table[2];
    memcpy(&next, next_table, count * sizeof(void *) < sizeof next ? count * sizeof(void *) : sizeof next);
    set_entry_points(layer_table);
    *count_ret = count;
    *table = layer_table;
    return CL_SUCCESS;
}

/* Newer loaders skip a layer that lacks this function. */
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *next_table, cl_uint *count_ret,
                                 const cl_icd_dispatch **table, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, next_table, count_ret, table);
}

cl_int clDeinitLayer(void)
{
    return CL_SUCCESS;
}
