
#ifndef CLPORT_HAS_async_work_group_copy_2D2D_to_local_7724E584
#define CLPORT_HAS_async_work_group_copy_2D2D_to_local_7724E584
static inline event_t clport_async_work_group_copy_2D2D_to_local(
    local void *dst, size_t dst_offset, const global void *src, size_t src_offset,
    size_t element_size, size_t width, size_t lines,
    size_t src_line, size_t dst_line, event_t event)
{
    local uchar *dst_bytes = (local uchar *)dst + dst_offset * element_size;
    const global uchar *src_bytes = (const global uchar *)src + src_offset * element_size;
    // An empty copy provides the event to wait for, in case there are no lines.
    event = async_work_group_copy(dst_bytes, src_bytes, 0, event);
    for (size_t y = 0; y < lines; y++)
        event = async_work_group_copy(dst_bytes + y * dst_line * element_size, src_bytes + y * src_line * element_size,
                                      width * element_size, event);
    return event;
}
#endif

#line 1 "kernel.cl"
event_t f(local float *tile, global float *in) {
    return clport_async_work_group_copy_2D2D_to_local(tile, 0, in, 0, 4, 8, 8, 64, 8, 0);
}
