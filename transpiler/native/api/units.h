/*
 * The encoding of translation units, as providers receive them and binaries store them.
 *
 * A unit is its source, its options, the number of its headers, and the name and the text of each. A header with an
 * empty name is the unit's file snapshot: the path, the presence and the content of each file that was looked up when
 * the host compiled the unit. Later links and translations read those, whatever is on disk by then.
 */
#ifndef CLPORT_API_UNITS_H
#define CLPORT_API_UNITS_H

#include "../launch/common.h"
#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"

/*
 * Append to `units` the source of `program` with `options`, and with the `header_count` programs `headers` under
 * `header_names`. The unit's file snapshot is empty.
 */
CLPORT_FUNCTION void clport_encode_unit(clport_text *units, cl_program program, const clport_text *options,
                                        cl_uint header_count, const cl_program *headers, const char **header_names);

/* Make `snapshot` the file snapshot of the last of `units`, which must have an empty one. */
CLPORT_FUNCTION void clport_attach_file_snapshot(clport_text *units, clport_bytes snapshot);

#endif /* CLPORT_API_UNITS_H */
