// y = a * x + y, on plain buffers.
//
// Every device can run it, so clport copies it byte for byte. It still gets typed glue and a test run.

kernel void saxpy(float a, global const float *x, global float *y, int count)
{
    const int i = get_global_id(0);
    if (i < count)
        y[i] = a * x[i] + y[i];
}
