/* The encoding of translation units, as providers receive them and binaries store them. */
#include "units.h"

#include "wire_format.h"

#include <string.h>

/* Append the source of the driver's `program` to `text` as one field. */
static void clport_encode_program_source(clport_text *text, cl_program program)
{
    clport_text source = CLPORT_EMPTY_TEXT;
    size_t size = 0;
    char *buffer =
        clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) ? NULL : clport_reserve_text(&source, size);
    if (buffer && size && clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, buffer, NULL) == CL_SUCCESS)
        source.length = strlen(buffer);
    clport_encode_text(text, &source);
    clport_clear_text(&source);
}

void clport_encode_unit(clport_text *units, cl_program program, const clport_text *options, cl_uint header_count,
                        const cl_program *headers, const char **header_names)
{
    clport_encode_program_source(units, program);
    clport_encode_text(units, options);
    clport_encode_number(units, (size_t)header_count + 1);
    for (cl_uint i = 0; i < header_count; i++) {
        /* No #include can name the empty string, which is reserved for the snapshot. */
        clport_encode_string(units, *header_names[i] ? header_names[i] : "/");
        clport_encode_program_source(units, headers[i]);
    }
    clport_encode_string(units, "");
    clport_encode_string(units, "");
}

void clport_attach_file_snapshot(clport_text *units, clport_bytes snapshot)
{
    static const char empty_field[] = "0:";
    if (units->allocation_failed)
        return;
    units->length -= sizeof empty_field;
    clport_encode_bytes(units, snapshot.data, snapshot.size);
}
