// Smoke drifts through a box. Usage: drift_cpp [DEVICE [FILE for the final field]]
#include "advect_cl.hpp"
#include "diffuse_cl.hpp"

#include <cstdio>
#include <fstream>
#include <vector>

int main(int count, char **words)
try {
    constexpr int width = 32, height = 16, depth = 8, steps = 5;
    std::vector<float> field(width * height * depth);
    for (size_t i = 0; i < field.size(); i++)
        field[i] = static_cast<float>(i * i % 101) / 100;

    clport::Device device(count > 1 ? words[1] : "", diffuse::Program::needs | advect::Program::needs);
    diffuse::Program diffusion(device.context());
    advect::Program advection(device.context());
    clport::Image smoke(device.context(), CLPORT_IMAGE_3D, {CL_R, CL_FLOAT}, {width, height, depth}, field.data());
    clport::Image spare(device.context(), CLPORT_IMAGE_3D, {CL_R, CL_FLOAT}, {width, height, depth});
    const clport::Sampler edges(true, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    const cl_float4 wind = {{1.25f, -0.5f, 0.25f, 0}};

    for (int step = 0; step < steps; step++) {
        diffusion.spread(device.queue(), {width, height, depth}, smoke, spare);
        advection.blow(device.queue(), {width, height, depth}, spare, edges, wind, smoke);
    }
    smoke.read(device.queue(), field.data());

    if (count > 2) {
        std::ofstream file(words[2], std::ios::binary);
        file.exceptions(std::ios::failbit | std::ios::badbit);
        file.write(reinterpret_cast<const char *>(field.data()), field.size() * sizeof(float)).flush();
    }
    std::printf("The density in the corner is %.4f\n", field[0]);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
