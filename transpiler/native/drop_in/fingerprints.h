/* The fingerprint of a source, which equals that of glue/drop_in/fingerprints.py. */
#ifndef CLPORT_DROP_IN_FINGERPRINTS_H
#define CLPORT_DROP_IN_FINGERPRINTS_H

#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"

/* Return the length of the string or character literal at `cursor`, or 1 for any other character. */
CLPORT_FUNCTION size_t clport_get_token_length(const char *cursor);

/*
 * Append `source` to `text` without comments or insignificant white space, and unless `keeps_directories` without the
 * directories of absolute paths. Each directive is one line.
 */
CLPORT_FUNCTION void clport_canonicalize_source(clport_text *text, const char *source, int keeps_directories);

/* Return the hash of the canonical form of `source`. */
CLPORT_FUNCTION cl_ulong clport_compute_fingerprint(const char *source);

#endif /* CLPORT_DROP_IN_FINGERPRINTS_H */
