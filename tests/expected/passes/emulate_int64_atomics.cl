
#ifndef CLPORT_HAS_atom_add_global_long_unused_6FABBFEA
#define CLPORT_HAS_atom_add_global_long_unused_6FABBFEA
static inline void clport_atom_add_global_long_unused(volatile global long *object, long value)
{
    volatile global uint *halves = (volatile global uint *)object;
    // Additions commute, so the halves add up to the right sum once every carry has arrived.
    ulong one = 1; // A variable, as Mesa aborts on the reinterpretation of a literal.
    uint low_index = as_uint2(one).y;
    ulong addend = value;
    uint low = (uint)addend, carry = atomic_add(&halves[low_index], low) > ~low;
    uint high = (uint)(addend >> 32) + carry;
    if (high)
        atomic_add(&halves[1 - low_index], high);
}
#endif

#line 1 "kernel.cl"
void f(global long *sum) { clport_atom_add_global_long_unused(sum, 5L); }
