/* The environment variables that configure the layer, as they were when it was loaded: programs change their own. */
#ifndef CLPORT_LAYER_ENVIRONMENT_H
#define CLPORT_LAYER_ENVIRONMENT_H

#include "dispatch.h"

#include "../os/compiler.h"

/*
 * The saved environment, which is also that of the service. It lacks the variables that configure the host's own Python
 * and dynamic linker, and CLPORT_SPOOL, which marks the processes that a capture waits for. It has
 * CLPORT_SERVICE_NAME=value as NAME=value.
 */
CLPORT_EXTERN char **clport_saved_environment;

/* Set `clport_saved_environment` from the current environment. */
CLPORT_FUNCTION void clport_save_environment(void);

/* Return the value of the variable `name` in `clport_saved_environment`, or "". */
CLPORT_FUNCTION const char *clport_get_saved_variable(const char *name);

#endif /* CLPORT_LAYER_ENVIRONMENT_H */
