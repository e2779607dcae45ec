/* Smoke drifts through a box. Usage: drift_c [DEVICE [FILE for the final field]] */
#include "advect_cl.h"
#include "diffuse_cl.h"

#include <stdio.h>

enum { WIDTH = 32, HEIGHT = 16, DEPTH = 8, CELLS = WIDTH * HEIGHT * DEPTH, STEPS = 5 };

static const char *simulate(const clport_device *device, diffuse_cl *diffuse, advect_cl *advect,
                            clport_image images[2], float *field)
{
    const cl_image_format format = {CL_R, CL_FLOAT};
    const cl_float4 wind = {{1.25f, -0.5f, 0.25f, 0}};
    const clport_sampler edges = clport_make_sampler(CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    const clport_range cells = clport_range_3d(WIDTH, HEIGHT, DEPTH);

    if (diffuse_cl_build(diffuse, device->context, NULL, NULL))
        return diffuse_cl_message(diffuse);
    if (advect_cl_build(advect, device->context, NULL, NULL))
        return advect_cl_message(advect);
    for (int i = 0; i < 2; i++)
        if (clport_create_image(&images[i], device->context, CLPORT_IMAGE_3D, format, WIDTH, HEIGHT, DEPTH, field))
            return clport_image_message(images[i]);

    for (int step = 0; step < STEPS; step++) {
        if (diffuse_spread(diffuse, device->queue, cells, images[0], images[1], 0, NULL, NULL))
            return diffuse_cl_message(diffuse);
        if (advect_blow(advect, device->queue, cells, images[1], edges, wind, images[0], 0, NULL, NULL))
            return advect_cl_message(advect);
    }
    if (clport_read_image(device->queue, images[0], CL_TRUE, NULL, field, 0, NULL, NULL))
        return clport_image_message(images[0]);
    return NULL;
}

static const char *save(const float *field, const char *path)
{
    FILE *file = fopen(path, "wb");
    int written = file && fwrite(field, sizeof *field, CELLS, file) == CELLS;
    return file && fclose(file) == 0 && written ? NULL : "cannot write the file";
}

int main(int count, char **words)
{
    static float field[CELLS];
    /* Zeroed objects may be released, so one path cleans up after any failure. */
    static diffuse_cl diffuse;
    static advect_cl advect;
    static clport_image images[2];
    clport_device device;

    for (int i = 0; i < CELLS; i++)
        field[i] = (float)(i * i % 101) / 100;
    const char *error = clport_open_device(&device, count > 1 ? words[1] : NULL, diffuse_cl_needs | advect_cl_needs)
                            ? clport_device_message(&device)
                            : simulate(&device, &diffuse, &advect, images, field);
    if (!error && count > 2)
        error = save(field, words[2]);
    if (error)
        fprintf(stderr, "%s\n", error);
    else
        printf("The density in the corner is %.4f\n", field[0]);

    clport_release_image(&images[0]);
    clport_release_image(&images[1]);
    advect_cl_release(&advect);
    diffuse_cl_release(&diffuse);
    clport_close_device(&device);
    return error != NULL;
}
