/* Include this in place of <CL/opencl.hpp>, and compile clport_opencl.c with the program. Written by clport. */
#ifndef CLPORT_OPENCL_HPP
#define CLPORT_OPENCL_HPP

#include "clport_opencl.h"

#include <CL/opencl.hpp>

#endif /* CLPORT_OPENCL_HPP */
