/* The lookup of a host's build in the catalog. */
#ifndef CLPORT_DROP_IN_MATCHING_H
#define CLPORT_DROP_IN_MATCHING_H

#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"
#include "catalog.h"
#include "headers.h"

#include <stddef.h>

/* A translation unit of the host's build. */
typedef struct clport_unit {
    clport_text text;     /* canonical */
    size_t start;         /* of the known source in it, after the definitions that the host put in front */
    cl_ulong fingerprint; /* from there on */
    clport_text options;  /* with those definitions */
    clport_host_file source;
    clport_header_search search;
} clport_unit;

/* The translation units of one build. */
typedef struct clport_unit_list {
    clport_unit *items;
    size_t count;
    int allocation_failed;
} clport_unit_list;

/* Decode `encoded_units`, whose format api/units.h describes. The result points into them. */
CLPORT_FUNCTION clport_unit_list clport_read_units(const clport_text *encoded_units);

/* Free everything that `units` owns. */
CLPORT_FUNCTION void clport_free_units(clport_unit_list *units);

/*
 * Return the entry for `units`, and store in `options` those that selected it. Unless `is_complete`, the source may
 * have further units. If none matches, return NULL and set `message`.
 */
CLPORT_FUNCTION const clport_variant_entry *clport_find_variant_entry(const clport_unit_list *units, int is_complete,
                                                                      clport_text *options, clport_text *message);

#endif /* CLPORT_DROP_IN_MATCHING_H */
