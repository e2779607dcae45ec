/* A lexical scan of a translation unit for a feature, as in translation/feature_scan.py. */
#include "feature_scan.h"

#include "../launch/build_options.h"
#include "../launch/device_info.h"
#include "fingerprints.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The state of a scan through the files of one translation unit. */
typedef struct clport_feature_scan {
    clport_header_search *search;
    const char *patterns;
    clport_text visited; /* the space-separated fingerprints of the headers that have been scanned */
} clport_feature_scan;

/* Return whether all of `identifier` matches all of `pattern`. */
static int clport_matches_pattern(clport_span identifier, clport_span pattern)
{
    if (pattern.begin == pattern.end)
        return identifier.begin == identifier.end;
    char expected = *pattern.begin++;
    if (expected != '*')
        return identifier.begin != identifier.end && *identifier.begin++ == expected &&
               clport_matches_pattern(identifier, pattern);
    while (!clport_matches_pattern(identifier, pattern))
        if (identifier.begin++ == identifier.end)
            return 0;
    return 1;
}

/* Return whether `identifier` is the type of a pointer to half, which needs no extension. */
static int clport_is_half_pointer(clport_span identifier)
{
    clport_span rest = {identifier.end, identifier.end + strcspn(identifier.end, "*;)\n")};
    clport_skip_prefix(&rest, " const");
    clport_skip_prefix(&rest, " ");
    return *rest.begin == '*';
}

/* Return whether an identifier in `text` matches one of `patterns`. If `skips_literals`, those are not searched. */
static int clport_scan_text(const char *text, const char *patterns, int skips_literals)
{
    for (clport_span identifier = {text, text}; *identifier.end;) {
        identifier.begin = identifier.end;
        while (isalnum((unsigned char)*identifier.end) || *identifier.end == '_')
            identifier.end++;
        if (identifier.begin == identifier.end)
            identifier.end += skips_literals ? clport_get_token_length(identifier.end) : 1;
        else if (!clport_token_equals(identifier, "half") || !clport_is_half_pointer(identifier))
            for (clport_span pattern = {patterns, patterns}; clport_read_next_token(&pattern);)
                if (clport_matches_pattern(identifier, pattern))
                    return 1;
    }
    return 0;
}

/* Return whether `file`, or a header that it includes and `scan` has not visited, may match the patterns. */
static int clport_scan_file(clport_feature_scan *scan, const clport_host_file *file)
{
    char key[20];
    (void)snprintf(key, sizeof key, "%llx", (unsigned long long)file->fingerprint);
    if (clport_contains_word(clport_get_string(&scan->visited), key))
        return 0;
    clport_append_format(&scan->visited, "%s ", key);
    int is_match =
        scan->visited.allocation_failed || clport_scan_text(clport_get_string(&file->text), scan->patterns, 1);
    const char *operand;
    for (size_t i = 0; !is_match && (operand = clport_find_include_operand(file, i)); i++) {
        clport_host_file header = {CLPORT_EMPTY_TEXT, CLPORT_EMPTY_TEXT, 0, 0};
        is_match = !strchr("\"<", *operand) ||
                   (clport_load_include(scan->search, file, operand, &header) && clport_scan_file(scan, &header));
        clport_clear_host_file(&header);
    }
    return is_match;
}

int clport_mentions_identifiers(clport_header_search *search, const clport_host_file *source, const char *patterns)
{
    clport_feature_scan scan = {search, patterns, CLPORT_EMPTY_TEXT};
    clport_text definitions = CLPORT_EMPTY_TEXT;
    for (clport_span token = {search->options, search->options}; clport_read_next_token(&token);)
        if (clport_parse_macro_option(&token) == 'D')
            clport_append_format(&definitions, "%.*s\n", (int)(token.end - token.begin), token.begin);
    int is_match = clport_scan_text(clport_get_string(&definitions), patterns, 0) || clport_scan_file(&scan, source);
    for (size_t i = 0; !is_match && i < clport_count_forced_includes(search->options); i++) {
        clport_host_file header = {CLPORT_EMPTY_TEXT, CLPORT_EMPTY_TEXT, 0, 0};
        is_match = clport_load_forced_include(search, i, &header) && clport_scan_file(&scan, &header);
        clport_clear_host_file(&header);
    }
    clport_clear_text(&definitions);
    clport_clear_text(&scan.visited);
    return is_match;
}
