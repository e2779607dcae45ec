kernel void axpy(global const float *x, global float *y, float a)
{
    y[get_global_id(0)] += a * x[get_global_id(0)];
}

kernel void scale(read_only image2d_t in, write_only image2d_t out, float gain)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, gain * read_imagef(in, at));
}
