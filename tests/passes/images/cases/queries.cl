// Every query, on images of different sizes and formats.
// target: cl3.0-minimal
// args: in1:R/FLOAT in1a:RG/UNORM_INT8 in2:BGRA/UNORM_INT8 ina:RGBA/SIGNED_INT8 out3:R/UNSIGNED_INT16 zero:int32
// size: 1
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void k(image1d_t line, image1d_array_t lines, image2d_t flat, image2d_array_t layers,
              write_only image3d_t solid, global int4 *out) {
    out[0] = (int4)(get_image_width(line), get_image_width(lines), (int)get_image_array_size(lines), get_image_height(flat));
    out[1] = (int4)(get_image_dim(flat), get_image_dim(layers));
    out[2] = get_image_dim(solid);
    out[3] = (int4)(get_image_depth(solid), (int)get_image_array_size(layers), get_image_height(solid), 0);
    out[4] = (int4)(get_image_channel_order(flat) == CLK_BGRA, get_image_channel_order(lines) == CLK_RGBA,
                    get_image_channel_data_type(solid) == CLK_UNSIGNED_INT16, get_image_channel_data_type(line));
}
