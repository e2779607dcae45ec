// Conversions and side effects that an emulated type must keep.
// target: cl1.2
// args: zero:f8 seq:f8
// size: 1
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
enum colour { RED, GREEN };
enum wide { LARGE = 0x80000000u };
enum mixed { BELOW = -1, ABOVE = 0x80000000 };
#define TWICE(x) ((x) + (x))
#ifndef as_float
#define as_float(x) 7.0f
#endif
#define NEXT (__COUNTER__ + 0.5)
double bump(global double *p) { *p += 10; return 1; }
half raise(half *h) { *h += 4; return 1; }
float lift(float *y) { *y += 10; return 1; }
constant double LONG_FLOAT = 1.00000005960464478f;

kernel void k(global double *o, global const double *in) {
    enum colour c = (int)in[0] - 1;
    enum wide w = LARGE;
    o[0] = c;
    o[1] = w + in[1];
    o[2] = (c - 5) * in[1];
    o[3] = TWICE(in[1] * __COUNTER__);
    o[4 + __COUNTER__] += in[2];
    o[6] = NEXT;
    o[7] = __COUNTER__;
    o[8] += bump(o + 8);
    o[9] = (o[10] *= bump(o + 10));
    half h = in[2];
    h *= raise(&h);
    o[11] = h;
    o[12] = 1.00000005960464478f;
    o[13] = LONG_FLOAT;
    o[14] = 0x1.0000010000000000001p0f;
    o[15] = (float)0x4000004000000001L;
    o[16] = 1.00048828125000000001h;
    if (__builtin_expect(in[1] > 0.5, 1)) o[17] = 3;
    o[20 + __COUNTER__]++;
    o[30] = __COUNTER__;
    o[31] = (ABOVE - ABOVE - 1) * in[1];
    float y = in[3];
    y = y + 0.5 * lift(&y);
    o[32] = y;
    o[33] = as_float(0x40000000) + (__UINT32_TYPE__)-1;
}
