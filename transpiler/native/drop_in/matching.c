/* The lookup of a host's build in the catalog. */
#include "matching.h"

#include "../launch/build_options.h"
#include "../launch/plan.h"
#include "../launch/variants.h"
#include "fingerprints.h"

#include <stdlib.h>
#include <string.h>

/* Return how many translation units of `source` have `fingerprint`. */
static size_t clport_count_matching_units(const clport_source *source, cl_ulong fingerprint)
{
    size_t count = 0;
    for (size_t i = 0; i < source->part_count; i++)
        count += source->parts[i].fingerprint == fingerprint;
    return count;
}

/* Return whether a translation unit in the catalog has `fingerprint`. */
static int clport_is_known_fingerprint(cl_ulong fingerprint)
{
    const clport_source *source = clport_get_catalog()->sources;
    while (source->variants && !clport_count_matching_units(source, fingerprint))
        source++;
    return source->variants != NULL;
}

/* If the text of `unit` continues with a #define, add that to its options and return 1. Otherwise return 0. */
static int clport_consume_leading_define(clport_unit *unit)
{
    const char *line = clport_get_string(&unit->text) + unit->start, *end = strchr(line, '\n');
    if (!end || strncmp(line, "#define ", 8) != 0)
        return 0;
    const char *name = line + 8, *value = name + strcspn(name, " (\n");
    if (*value == '(')
        value += strcspn(value, ")\n");
    value += *value == ')';
    clport_append_format(&unit->options, " -D");
    clport_append_normalized(&unit->options, name, value);
    clport_append_format(&unit->options, "=");
    clport_append_normalized(&unit->options, value, end);
    unit->start += (size_t)(end + 1 - line);
    return 1;
}

/* Decode `unit` from `reader`, and consume leading #define lines until the rest is a known source. */
static void clport_read_unit(clport_reader *reader, clport_unit *unit)
{
    const char *source = clport_decode_string(reader);
    clport_canonicalize_source(&unit->text, source, 0);
    clport_canonicalize_source(&unit->source.text, source, 1);
    unit->search.options = clport_decode_string(reader);
    clport_append_format(&unit->options, "%s", unit->search.options);
    size_t header_count = clport_decode_count(reader);
    unit->search.headers = *reader;
    for (size_t i = 0; i < header_count; i++) {
        if (*clport_decode_string(reader))
            clport_decode_bytes(reader);
        else
            clport_decode_text(reader, &unit->search.files);
    }
    unit->search.headers.end = reader->cursor;
    do
        unit->fingerprint =
            clport_compute_hash(clport_get_string(&unit->text) + unit->start, unit->text.length - unit->start);
    while (!clport_is_known_fingerprint(unit->fingerprint) && clport_consume_leading_define(unit));
}

clport_unit_list clport_read_units(const clport_text *encoded_units)
{
    clport_reader reader = clport_make_reader(encoded_units->data, encoded_units->length);
    clport_text storage = CLPORT_EMPTY_TEXT;
    int allocation_failed = encoded_units->allocation_failed;
    for (char *slot; reader.cursor != reader.end && !reader.is_malformed &&
                     (slot = clport_reserve_text(&storage, sizeof(clport_unit)));) {
        clport_unit *unit = (clport_unit *)(void *)slot;
        clport_read_unit(&reader, unit);
        allocation_failed |=
            unit->text.allocation_failed || unit->source.text.allocation_failed || unit->options.allocation_failed;
        storage.length += sizeof *unit;
    }
    return (clport_unit_list){(clport_unit *)(void *)storage.data, storage.length / sizeof(clport_unit),
                              allocation_failed || storage.allocation_failed};
}

void clport_free_units(clport_unit_list *units)
{
    for (size_t i = 0; i < units->count; i++) {
        clport_clear_text(&units->items[i].text);
        clport_clear_text(&units->items[i].options);
        clport_clear_text(&units->items[i].search.files);
        clport_clear_host_file(&units->items[i].source);
    }
    free(units->items);
}

/* Load into `file` the host's file for `header`, which `includer` includes in `unit`. Return 0 if there is none. */
static int clport_load_host_header(clport_unit *unit, const clport_header *header, const clport_host_file *includer,
                                   clport_host_file *file)
{
    if (header->includer == CLPORT_OPTION_INCLUDER)
        return clport_load_forced_include(&unit->search, (size_t)header->index, file);
    const char *operand = header->index == CLPORT_COMPUTED_INCLUDE
                              ? header->name
                              : clport_find_include_operand(includer, (size_t)header->index);
    return operand && clport_load_include(&unit->search, includer, operand, file);
}

/*
 * Return a header of `entry` that `unit` lacks or has with another text, or NULL. This checks the headers whose
 * includer is `includer_index`, which is the host's file `includer`, and all that they include.
 */
static const clport_header *clport_find_changed_header(const clport_variant_entry *entry, clport_unit *unit,
                                                       int includer_index, const clport_host_file *includer)
{
    const clport_header *changed = NULL;
    for (const clport_header *header = entry->headers; header->name && !changed; header++) {
        if (header->includer != includer_index || header->unit_fingerprint != unit->fingerprint)
            continue;
        clport_host_file file = {CLPORT_EMPTY_TEXT, CLPORT_EMPTY_TEXT, 0, 0};
        changed = clport_load_host_header(unit, header, includer, &file) && file.fingerprint == header->fingerprint
                      ? clport_find_changed_header(entry, unit, (int)(header - entry->headers), &file)
                      : header;
        clport_clear_host_file(&file);
    }
    return changed;
}

/* Return whether `unit` has the headers that `entry` was translated with. If not, append the reason to `message`. */
static int clport_has_translated_headers(const clport_variant_entry *entry, clport_unit *unit, clport_text *message)
{
    if (clport_count_forced_includes(unit->search.options) != entry->forced_include_count) {
        clport_append_format(message, "it was translated with other -include options; translate it again");
        return 0;
    }
    const clport_header *header = clport_find_changed_header(entry, unit, CLPORT_OPTION_INCLUDER, &unit->source);
    if (!header)
        header = clport_find_changed_header(entry, unit, CLPORT_SOURCE_INCLUDER, &unit->source);
    if (header)
        clport_append_format(message, "the header %s is missing, or is not the one that was translated", header->name);
    return !header;
}

/* Return the signature in `source` that matches the text and the options of `unit`, or NULL. */
static const clport_unit_signature *clport_find_unit_signature(const clport_source *source, const clport_unit *unit)
{
    for (const clport_unit_signature *part = source->parts; part < source->parts + source->part_count; part++) {
        int is_match = part->fingerprint == unit->fingerprint;
        for (const clport_condition *macro = part->macros; is_match && macro->name; macro++)
            is_match = clport_evaluate_condition(macro, clport_get_string(&unit->options));
        if (is_match)
            return part;
    }
    return NULL;
}

/* Return whether `token` is a flag that only the unit with `signature` is compiled with. */
static int clport_is_own_flag(const clport_unit_signature *signature, clport_span token)
{
    for (const clport_condition *option = signature->macros; option->name; option++)
        if (*option->name == '-' && clport_token_equals(token, option->name))
            return 1;
    return 0;
}

/* Append the options of `unit` to `options`, without those that only its signature in `source` has. */
static void clport_append_shared_options(clport_text *options, const clport_source *source, const clport_unit *unit)
{
    const clport_unit_signature *signature = clport_find_unit_signature(source, unit);
    const char *unit_options = clport_get_string(&unit->options);
    for (clport_span token = {unit_options, unit_options}; clport_read_next_token(&token);)
        if (!clport_is_own_flag(signature, token))
            clport_append_format(options, "%s%.*s", options->length ? " " : "", (int)(token.end - token.begin),
                                 token.begin);
    for (const clport_condition *macro = signature->macros; macro->name; macro++)
        if (*macro->name != '-')
            clport_append_format(options, " -U%s", macro->name);
}

/* Return whether `units` are those of `source`, in any order. Unless `is_complete`, some may be missing. */
static int clport_matches_units(const clport_source *source, const clport_unit_list *units, int is_complete)
{
    for (size_t i = 0; i < units->count; i++) {
        size_t unit_count = 0;
        for (size_t k = 0; k < units->count; k++)
            unit_count += units->items[k].fingerprint == units->items[i].fingerprint;
        if (unit_count > clport_count_matching_units(source, units->items[i].fingerprint) ||
            !clport_find_unit_signature(source, &units->items[i]))
            return 0;
    }
    return units->count && (!is_complete || units->count == source->part_count);
}

/*
 * Return the variant of `source` that the options of all `units` select, and store those in `options`. If there is
 * none, return NULL and set `message`.
 */
static const clport_variant_entry *clport_select_variant_entry(const clport_source *source,
                                                               const clport_unit_list *units, clport_text *options,
                                                               clport_text *message)
{
    const clport_variant_entry *match = NULL;
    for (clport_unit *unit = units->items; unit < units->items + units->count; unit++) {
        size_t variant_index;
        clport_clear_text(message);
        clport_append_format(message, "%s: ", source->variants[0]->name);
        clport_clear_text(options);
        clport_append_shared_options(options, source, unit);
        if (clport_select_variant(source->variants, clport_get_string(options), &variant_index, message))
            return NULL;
        if (match && &match->plan != source->variants[variant_index]) {
            clport_append_format(message, "its parts were compiled with the options of different variants");
            return NULL;
        }
        match = (const clport_variant_entry *)source->variants[variant_index];
        if (!clport_has_translated_headers(match, unit, message))
            return NULL;
    }
    return match;
}

const clport_variant_entry *clport_find_variant_entry(const clport_unit_list *units, int is_complete,
                                                      clport_text *options, clport_text *message)
{
    const clport_variant_entry *match = NULL;
    for (const clport_source *source = clport_get_catalog()->sources; source->variants && !match; source++)
        if (clport_matches_units(source, units, is_complete))
            match = clport_select_variant_entry(source, units, options, message);
    if (match || message->length)
        return match;
    clport_append_format(message, "this program was not translated, or has changed since. Add its source to those of "
                                  "`clport translate --host drop-in`; `clport run --capture DIR` records it. It has:");
    for (size_t i = 0; i < units->count; i++) {
        const char *text = clport_get_string(&units->items[i].text), *kernel = strstr(text, "kernel ");
        clport_append_format(message, "\n  \"%.*s...\", with the options \"%s\"", 60, kernel ? kernel : text,
                             units->items[i].search.options);
    }
    return NULL;
}
