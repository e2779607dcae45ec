/* Selection of the variant of a source that matches the build options. */
#include "variants.h"

#include "build_options.h"

#include <string.h>

/*
 * Return whether `options` mention the macro or flag `name`. Store in `is_set` whether they finally set it, and append
 * the normalized text after the name to `value`.
 */
static inline int clport_find_option_value(const char *options, const char *name, clport_text *value, int *is_set)
{
    clport_span token = {options, options}, suffix = token;
    char flag = 0;
    if (name[0] != '-')
        flag = clport_find_macro_option(options, name, &suffix);
    while (name[0] == '-' && clport_read_next_token(&token)) {
        if (!clport_parse_macro_option(&token) && clport_skip_prefix(&token, name) &&
            (token.begin == token.end || *token.begin == '=')) {
            flag = '-';
            suffix = token;
        }
    }
    clport_append_normalized(value, suffix.begin, suffix.end);
    if (flag == 'D' && !strchr(clport_get_string(value), '='))
        clport_append_text(value, "=1", 2);
    *is_set = flag && flag != 'U';
    return flag != 0;
}

int clport_evaluate_condition(const clport_condition *condition, const char *options)
{
    clport_text value = CLPORT_EMPTY_TEXT;
    int is_set = 0, is_satisfied = condition->holds_by_default;
    if (clport_find_option_value(options, condition->name, &value, &is_set))
        is_satisfied = !is_set ? !condition->value
                               : condition->value && !value.allocation_failed &&
                                     strcmp(clport_get_string(&value), condition->value) == 0;
    clport_clear_text(&value);
    return is_satisfied;
}

/*
 * Return the total weight of the conditions of `plan` that `options` do not satisfy. At CLPORT_WEIGHT_REQUIRED or
 * above, the plan is not valid for them.
 */
static inline cl_ulong clport_compute_variant_distance(const clport_plan *plan, const char *options)
{
    clport_text ignored = CLPORT_EMPTY_TEXT;
    cl_ulong distance = clport_check_macro_constraints(plan, options, &ignored) ? CLPORT_WEIGHT_REQUIRED : 0;
    clport_clear_text(&ignored);
    for (const clport_condition *condition = plan->variant->conditions; condition->name; condition++)
        distance += clport_evaluate_condition(condition, options) ? 0 : (cl_ulong)condition->weight;
    return distance;
}

cl_int clport_select_variant(const clport_plan *const *plans, const char *options, size_t *index, clport_text *message)
{
    cl_ulong min_distance = CLPORT_WEIGHT_REQUIRED;
    *index = 0;
    if (!plans[0]->variant)
        return CL_SUCCESS;
    for (size_t i = 0; plans[i]; i++) {
        cl_ulong distance = clport_compute_variant_distance(plans[i], options);
        *index = distance < min_distance ? i : *index;
        min_distance = distance < min_distance ? distance : min_distance;
    }
    if (min_distance < CLPORT_WEIGHT_REQUIRED)
        return CL_SUCCESS;
    clport_append_format(message,
                         "no variant fits these options; translate it again with --variant=\"%s\". It has:", options);
    for (size_t i = 0; plans[i]; i++)
        clport_append_format(message, "\n  \"%s\"", plans[i]->variant->options);
    return CL_INVALID_BUILD_OPTIONS;
}
