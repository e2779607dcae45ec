// Overloads that differ only in their image's type.
// target: cl3.0-minimal
// args: in2:R/FLOAT in3:R/FLOAT zero:float32
// size: 5
__attribute__((overloadable)) float diagonal(image2d_t image, int i) { return read_imagef(image, (int2)(i)).x; }
__attribute__((overloadable)) float diagonal(image3d_t image, int i) { return read_imagef(image, (int4)(i)).x; }
kernel void k(image2d_t flat, image3d_t solid, global float *out) {
    int i = get_global_id(0);
    out[i] = diagonal(flat, i) - diagonal(solid, i);
}
