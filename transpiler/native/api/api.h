/* The emulated OpenCL API. A translation provider completes it by defining the functions of provider.h. */
#ifndef CLPORT_API_API_H
#define CLPORT_API_API_H

#include "binaries.h"
#include "buffers.h"
#include "building.h"
#include "devices.h"
#include "driver_extensions.h"
#include "events.h"
#include "extension_lookup.h"
#include "handle_table.h"
#include "image_commands.h"
#include "image_creation.h"
#include "images.h"
#include "kernel_queries.h"
#include "kernels.h"
#include "launches.h"
#include "linking.h"
#include "pointer_arguments.h"
#include "program_queries.h"
#include "programs.h"
#include "provider.h"
#include "results.h"
#include "samplers.h"
#include "suggested_local_size.h"
#include "translations.h"
#include "wire_format.h"

#endif /* CLPORT_API_API_H */
