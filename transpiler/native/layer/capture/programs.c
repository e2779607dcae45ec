/* Capturing programs. */
#include "programs.h"

#include "../../api/building.h"
#include "../../api/devices.h"
#include "../../api/handle_table.h"
#include "../../api/linking.h"
#include "../../api/wire_format.h"
#include "../../launch/common.h"
#include "../provider.h"
#include "../service.h"
#include "spool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

CLPORT_GLOBAL clport_capture_state clport_captured = {CLPORT_MUTEX_INITIALIZER, NULL};

/* Write the program in the service's `response` to the spool under `hash`, and return its kernels or NULL.
 * The response holds the kernel count, each kernel's name and parameter kinds, and the program with its
 * headers. */
static clport_captured_program *clport_spool_program(const clport_text *response, cl_ulong hash)
{
    clport_reader reader = clport_make_reader(response->data, response->length);
    size_t count = clport_decode_count(&reader);
    clport_captured_program *program = calloc(1, sizeof *program + count * sizeof *program->functions);
    if (!program)
        return NULL;
    program->hash = hash;
    program->count = count;
    clport_decode_text(&reader, &program->signatures);
    clport_reader signatures = clport_make_reader(program->signatures.data, program->signatures.length);
    for (size_t i = 0; i < count; i++) {
        program->functions[i].name = clport_decode_string(&signatures);
        program->functions[i].kinds = clport_decode_string(&signatures);
        program->functions[i].program = hash;
    }
    clport_text file_content = CLPORT_EMPTY_TEXT;
    clport_bytes content = clport_decode_bytes(&reader);
    clport_encode_bytes(&file_content, &hash, sizeof hash);
    clport_encode_bytes(&file_content, content.data, content.size);
    clport_spool_text("program", &file_content);
    clport_clear_text(&file_content);
    return program;
}

/* Return the capture of `build`, spooling it unless an equal program has been captured. */
static clport_captured_program *clport_capture_build(const clport_device_build *build)
{
    clport_text request = CLPORT_EMPTY_TEXT, response = CLPORT_EMPTY_TEXT;
    clport_encode_request_prefix(&request, build->device);
    clport_encode_string(&request, "capture");
    clport_encode_text(&request, &build->units);
    clport_send_request(build->device, &request, &response);
    cl_ulong hash = clport_compute_hash(response.data, response.length);
    clport_lock_mutex(&clport_captured.mutex);
    clport_captured_program **link = &clport_captured.programs;
    while (*link && (*link)->hash != hash)
        link = &(*link)->next;
    clport_captured_program *program = *link = *link ? *link : clport_spool_program(&response, hash);
    clport_unlock_mutex(&clport_captured.mutex);
    clport_clear_text(&request);
    clport_clear_text(&response);
    return program;
}

clport_captured_program *clport_capture_program(cl_program handle)
{
    static atomic_flag has_seen_binary = ATOMIC_FLAG_INIT;
    clport_program_entry *program = clport_find_entry(&clport_programs, handle);
    clport_captured_program *captured = NULL;
    if (!program) {
        if (!atomic_flag_test_and_set(&has_seen_binary))
            clport_spool_text("binary", &(clport_text)CLPORT_EMPTY_TEXT);
        return NULL;
    }
    clport_lock_mutex(&program->mutex);
    for (clport_device_build *build = program->builds; build < program->builds + program->device_count; build++)
        if (!captured && build->status == CL_BUILD_SUCCESS && build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            captured = build->provider_data = build->provider_data ? build->provider_data : clport_capture_build(build);
    clport_unlock_mutex(&program->mutex);
    return captured;
}

cl_int CL_API_CALL clport_capture_clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                                 const char *options, clport_build_callback notify, void *data)
{
    if (!clport_find_entry(&clport_programs, handle))
        return clport_clBuildProgram(handle, count, devices, options, notify, data);
    clport_clRetainProgram(handle);
    cl_int status = clport_clBuildProgram(handle, count, devices, options, notify, data);
    clport_capture_program(handle);
    clport_clReleaseProgram(handle);
    return status;
}

cl_program CL_API_CALL clport_capture_clLinkProgram(cl_context context, cl_uint device_count,
                                                    const cl_device_id *devices, const char *options, cl_uint count,
                                                    const cl_program *handles, clport_build_callback notify, void *data,
                                                    cl_int *status)
{
    cl_program handle =
        clport_clLinkProgram(context, device_count, devices, options, count, handles, notify, data, status);
    if (clport_find_entry(&clport_programs, handle))
        clport_capture_program(handle);
    return handle;
}

cl_int CL_API_CALL clport_capture_clGetDeviceInfo(cl_device_id device, cl_device_info query, CLPORT_QUERY_PARAMETERS)
{
    static const char suffix[] = " (captured)";
    char version[1024] = "";
    if (query != CL_DRIVER_VERSION ||
        clport_clGetDeviceInfo(device, query, sizeof version - sizeof suffix, version, NULL))
        return clport_clGetDeviceInfo(device, query, CLPORT_QUERY_ARGUMENTS);
    memcpy(strchr(version, '\0'), suffix, sizeof suffix);
    return clport_store_string(version, CLPORT_QUERY_ARGUMENTS);
}
