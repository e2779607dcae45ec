/* ---- Comparing ------------------------------------------------------------------------------------- */

static double clport_test_decode_half(cl_uint bits)
{
    cl_uint exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (double)(fraction ? NAN : INFINITY)
                       : exponent == 0 ? fraction / 16777216.0
                                       : (1024 + fraction) * (double)(1u << exponent) / 33554432.0;
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* Records are little-endian, as is every host that they are known to run on. */
static double clport_test_decode_number(const clport_test_field *field, const unsigned char *position)
{
    union {
        cl_ulong bits;
        cl_float narrow;
        cl_double wide;
    } number = {0};
    memcpy(&number, position, field->bytes);
    if (field->type == 'f')
        return field->bytes == 2   ? clport_test_decode_half((cl_uint)number.bits)
               : field->bytes == 4 ? (double)number.narrow
                                   : number.wide;
    if (field->mask)
        return (double)((number.bits & field->mask) / (field->mask & (0 - field->mask)));
    cl_ulong sign = field->type == 'i' ? (cl_ulong)1 << (8 * field->bytes - 1) : 0;
    return number.bits & sign ? -(double)(sign - (number.bits ^ sign)) : (double)number.bits;
}

static int clport_test_is_within_tolerance(const clport_test_field *field, const unsigned char *expected,
                                           const unsigned char *actual)
{
    double expected_value = clport_test_decode_number(field, expected),
           actual_value = clport_test_decode_number(field, actual);
    if (memcmp(expected, actual, field->bytes) == 0 || (isnan(expected_value) && isnan(actual_value)))
        return 1;
    if (field->absolute == 0 && field->relative == 0)
        return field->mask && expected_value == actual_value;
    return isfinite(expected_value) &&
           (expected_value < actual_value ? actual_value - expected_value : expected_value - actual_value) <=
               field->absolute + field->relative * (expected_value < 0 ? -expected_value : expected_value);
}

/* Return whether `actual` agrees with the record. If not, clport_test_message names the element. */
static int clport_test_compare_argument(const clport_test_argument *argument, const unsigned char *actual)
{
    const unsigned char *expected = argument->expected.data;
    size_t stride = argument->expected.stride;
    for (size_t element = 0; element < argument->size / stride; element++)
        for (size_t field_index = 0; field_index < argument->expected.field_count; field_index++) {
            const clport_test_field *field = &argument->expected.fields[field_index];
            for (size_t i = 0; i < field->count; i++) {
                size_t position = element * stride + field->offset + i * field->bytes;
                if (!clport_test_is_within_tolerance(field, expected + position, actual + position)) {
                    snprintf(clport_test_message, sizeof clport_test_message, "%s[%zu] is %.17g, not %.17g",
                             argument->name, element, clport_test_decode_number(field, actual + position),
                             clport_test_decode_number(field, expected + position));
                    return 0;
                }
            }
        }
    return 1;
}
