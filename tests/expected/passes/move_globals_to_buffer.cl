
#ifndef CLPORT_HAS_copy_to_global_5B0A546E
#define CLPORT_HAS_copy_to_global_5B0A546E
static inline void clport_copy_to_global(global uchar *destination, const private void *source, size_t size)
{
    for (size_t i = 0; i < size; i++)
        destination[i] = ((const private uchar *)source)[i];
}
#endif

#line 1 "kernel.cl"
struct clport_variable_count { int count ; };
global struct clport_variable_count *clport_variable_count(global uchar *clport_globals) { return (global struct clport_variable_count *)(clport_globals + 0); }
#line 2 "kernel.cl"
kernel void k(global int *x, global uchar *clport_globals) { *x = clport_variable_count(clport_globals)->count++; }

kernel void clport_initialize_globals(global uchar *clport_globals)
{
    {
        const struct clport_variable_count initial = {5};
        clport_copy_to_global(clport_globals + 0, &initial, sizeof(initial));
    }
}
#line 3 "kernel.cl"
