/* A lexical scan of a translation unit for a feature, as in translation/feature_scan.py. */
#ifndef CLPORT_DROP_IN_FEATURE_SCAN_H
#define CLPORT_DROP_IN_FEATURE_SCAN_H

#include "../os/compiler.h"
#include "headers.h"

/*
 * Return whether `source`, its options or its headers may have an identifier that matches one of the space-separated
 * `patterns`, in which * stands for any characters. An #include of a macro cannot be followed, so it counts as a match.
 */
CLPORT_FUNCTION int clport_mentions_identifiers(clport_header_search *search, const clport_host_file *source,
                                                const char *patterns);

#endif /* CLPORT_DROP_IN_FEATURE_SCAN_H */
