/* The host's lookups of extension functions, which return the wrappers that entry_points.inc lists. */
#ifndef CLPORT_API_EXTENSION_LOOKUP_H
#define CLPORT_API_EXTENSION_LOOKUP_H

#include "../launch/opencl.h"
#include "../os/compiler.h"

/* Return the wrapper of the extension function `name` of `platform`, or the driver's function if it needs none. */
CLPORT_API void *CL_API_CALL clport_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name);

/* Return the wrapper of the extension function `name`, or the driver's function if it needs none. */
CLPORT_API void *CL_API_CALL clport_clGetExtensionFunctionAddress(const char *name);

#endif /* CLPORT_API_EXTENSION_LOOKUP_H */
