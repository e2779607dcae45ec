/* Launches a case through its generated C glue. */
#include "amd_bits_cl.h"
#include "block_read_cl.h"
#include "case.h"
#include "large_argument_cl.h"
#include "large_table_cl.h"
#include "long_long_cl.h"
#include "misaligned_cast_cl.h"
#include "non_uniform_groups_cl.h"
#include "variadic_macro_cl.h"
#include "vector_subscript_cl.h"

#define CASE(stem, ...) \
    if (strcmp(test->name, #stem) == 0) { \
        stem##_cl program; \
        cl_int status = stem##_cl_build(&program, test->context, test->device, test->options); \
        if (status || (status = stem##_k(&program, test->queue, range, __VA_ARGS__, 0, NULL, NULL))) \
            puts(stem##_cl_message(&program)); \
        stem##_cl_release(&program); \
        return status; \
    }

static cl_int launch_case(const test_case *test)
{
    const argument *arguments = test->arguments;
    const clport_bytes curve = {&arguments[0].content, arguments[0].size};
    clport_range range = clport_range_1d(test->global_size);
    range.local_size[0] = test->local_size;
    CASE(amd_bits, arguments[0].buffer)
    CASE(block_read, arguments[0].buffer, arguments[1].buffer)
    CASE(large_argument, curve, arguments[1].buffer)
    CASE(large_table, arguments[0].buffer)
    CASE(long_long, arguments[0].buffer)
    CASE(misaligned_cast, arguments[0].buffer, arguments[1].buffer, arguments[2].content.number)
    CASE(non_uniform_groups, arguments[0].buffer)
    CASE(variadic_macro, arguments[0].buffer)
    CASE(vector_subscript, arguments[0].buffer, arguments[1].buffer)
    return CL_INVALID_VALUE;
}
