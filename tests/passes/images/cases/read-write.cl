// One image is read, written and, after a fence, read again. The others are only read or only written.
// target: cl1.2
// options: -cl-std=CL3.0
// args: rw2:RGBA/UNORM_INT8 rw2:R/FLOAT rw2:RGBA/UNORM_INT8
// size: 13 7
kernel void k(read_write image2d_t both, read_write image2d_t in, read_write image2d_t out) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(both, p, 1 - read_imagef(both, p).wzyx);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    write_imagef(out, p, read_imagef(both, p) * read_imagef(in, p).x);
}
