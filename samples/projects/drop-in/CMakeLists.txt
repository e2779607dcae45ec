# cmake -B build -Dclport_DIR="$(clport cmake-dir)" && cmake --build build && build/orbit
cmake_minimum_required(VERSION 3.20)
project(orbit C)

# Without clport, these lines would be find_package(OpenCL), and the program would link to OpenCL::OpenCL.
find_package(clport CONFIG REQUIRED)
clport_add_kernels(opencl
  SOURCES kernels
  TARGETS apple-m1 amd-mi300
  HOST drop-in
  VARIANTS "-DREAL=float -DSTEPS=8 -DGROUP=16" "-DREAL=double -DSTEPS=8 -DGROUP=16")

add_executable(orbit orbit.c)
target_compile_definitions(orbit PRIVATE "KERNELS=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels\"")
target_link_libraries(orbit PRIVATE opencl)
