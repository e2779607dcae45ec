// Counts the values that differ by more than a tolerance, so that no result has to come to the host.
#define COMPARE(type) \
    kernel void compare_##type(const global type *a, const global type *b, float tolerance, global uint *count) { \
        if (!(fabs((float)a[get_global_id(0)] - (float)b[get_global_id(0)]) <= tolerance)) \
            atomic_inc(count); \
    }

COMPARE(float)
COMPARE(uchar)
