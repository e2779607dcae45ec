/* The launch library, which typed glue calls. It is valid as C99 and as C++17. */
#ifndef CLPORT_LAUNCH_H
#define CLPORT_LAUNCH_H

#include "../generated/library_version.inc"

#include "../launch/device_selection.h"
#include "../launch/image.h"
#include "../launch/image_mapping.h"
#include "../launch/image_transfers.h"
#include "../launch/module.h"
#include "../launch/range.h"
#include "../launch/sampler.h"

#endif /* CLPORT_LAUNCH_H */
