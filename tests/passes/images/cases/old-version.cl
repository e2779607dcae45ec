// OpenCL 1.1 has no arrays, no 1D images and no reads without a sampler. The 2D images stay native.
// target: cl1.1
// args: in1:R/FLOAT in1a:RGBA/FLOAT ina:RG/FLOAT in2:RGBA/FLOAT outa:RGBA/FLOAT
// size: 13 7 5
constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void k(image1d_t line, image1d_array_t lines, image2d_array_t layers, image2d_t flat,
              write_only image2d_array_t out) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 sum = read_imagef(line, s, p.x - 1) + read_imagef(lines, s, p.xz) + read_imagef(layers, s, p + (int4)(1, 1, 0, 0));
    write_imagef(out, p, sum + read_imagef(flat, p.xy) + read_imagef(flat, s, p.xy - 1));
}
