/* The search for the headers of a host's translation unit, in the order that compilers use. */
#ifndef CLPORT_DROP_IN_HEADERS_H
#define CLPORT_DROP_IN_HEADERS_H

#include "../api/wire_format.h"
#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"

#include <stddef.h>

/* Where the headers of one translation unit are found. */
typedef struct clport_header_search {
    const char *options;   /* the host's build options */
    clport_reader headers; /* the name and the text of each header in memory */
    clport_text files;     /* the unit's file snapshot, to which each new lookup on disk is added */
} clport_header_search;

/* A source or a header. All zeros is an empty source. */
typedef struct clport_host_file {
    clport_text path;
    clport_text text; /* canonical, but with the directories of its absolute paths */
    cl_ulong fingerprint;
    int is_in_memory;
} clport_host_file;

/* Free the contents of `file` and make it empty. */
CLPORT_FUNCTION void clport_clear_host_file(clport_host_file *file);

/* Return the operand of the #include directive number `index` in `file`, active or not, or NULL if there is none. */
CLPORT_FUNCTION const char *clport_find_include_operand(const clport_host_file *file, size_t index);

/*
 * Load into `header` the file that an #include in `includer` names. `operand` starts with that name in quotes or angle
 * brackets. Return 0 if it does not, or if there is no such file.
 */
CLPORT_FUNCTION int clport_load_include(clport_header_search *search, const clport_host_file *includer,
                                        const char *operand, clport_host_file *header);

/* Load into `header` the file of the -include option number `index`. Return 0 if there is no such option or file. */
CLPORT_FUNCTION int clport_load_forced_include(clport_header_search *search, size_t index, clport_host_file *header);

/* Return the number of -include options in `options`. */
CLPORT_FUNCTION size_t clport_count_forced_includes(const char *options);

#endif /* CLPORT_DROP_IN_HEADERS_H */
