# cmake -B build -Dclport_DIR="$(clport cmake-dir)" && cmake --build build && build/drift_c
cmake_minimum_required(VERSION 3.20)
project(drift C CXX)
enable_testing()

set(KERNEL_TARGETS cl1.1 apple-m1 CACHE STRING "The devices that the kernels must run on")
set(KERNEL_OPTIONS "" CACHE STRING "More options for clport translate")

find_package(clport CONFIG REQUIRED)
clport_add_kernels(kernels
  SOURCES kernels/diffuse.cl kernels/advect.cl
  TARGETS ${KERNEL_TARGETS}
  HOST c cpp
  DEFINES RATE=0.125f
  OPTIONS ${KERNEL_OPTIONS}
  VERIFY)

add_executable(drift_c drift.c)
target_link_libraries(drift_c PRIVATE kernels)

add_executable(drift_cpp drift.cpp)
target_link_libraries(drift_cpp PRIVATE kernels)
