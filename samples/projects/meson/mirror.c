/* An image kernel on any device, even one without images. Usage: mirror [DEVICE] */
#include "mirror_cl.h"

#include <stdio.h>

int main(int count, char **words)
{
    const cl_image_format grey = {CL_R, CL_UNSIGNED_INT8};
    cl_uchar row[] = {10, 20, 30, 200};
    static mirror_cl program;
    static clport_image picture, flipped;
    clport_device device;
    const char *error = NULL;

    if (clport_open_device(&device, count > 1 ? words[1] : NULL, mirror_cl_needs))
        error = clport_device_message(&device);
    else if (clport_create_image(&picture, device.context, CLPORT_IMAGE_2D, grey, 4, 1, 1, row))
        error = clport_image_message(picture);
    else if (clport_create_image(&flipped, device.context, CLPORT_IMAGE_2D, grey, 4, 1, 1, NULL))
        error = clport_image_message(flipped);
    else if (mirror_cl_build(&program, device.context, NULL, NULL) ||
             mirror_flip(&program, device.queue, clport_range_2d(4, 1), picture, flipped, 0, NULL, NULL))
        error = mirror_cl_message(&program);
    else if (clport_read_image(device.queue, flipped, CL_TRUE, NULL, row, 0, NULL, NULL))
        error = clport_image_message(flipped);

    if (error)
        fprintf(stderr, "%s\n", error);
    else
        printf("%d %d %d %d\n", row[0], row[1], row[2], row[3]);
    clport_release_image(&picture);
    clport_release_image(&flipped);
    mirror_cl_release(&program);
    clport_close_device(&device);
    return error != NULL;
}
