/* The spool: the directory to which the processes of a run write what they capture. */
#include "spool.h"

#include "../../launch/common.h"
#include "../../os/file.h"

#include <stdlib.h>
#include <string.h>

CLPORT_GLOBAL clport_spool_state clport_spool;

int clport_open_spool(const char *directory)
{
    if (!directory || !*directory)
        return 0;
    clport_text path = CLPORT_EMPTY_TEXT;
    clport_append_format(&clport_spool.directory, "%s", directory);
    clport_append_format(&path, "%s/counters", directory);
    if (clport_spool.directory.data && path.data)
        clport_spool.counters = clport_os_map_file(path.data, sizeof *clport_spool.counters);
    clport_clear_text(&path);
    return clport_spool.counters != NULL;
}

void clport_close_spool_file(clport_spool_file *file)
{
    if (file->data)
        clport_os_unmap_file(file->data, file->size);
    clport_clear_text(&file->path);
    free(file);
}

clport_spool_file *clport_create_spool_file(const char *kind, const clport_text *header, size_t data_size)
{
    clport_spool_file *file = header->allocation_failed ? NULL : CLPORT_NEW(clport_spool_file, 1);
    if (!file)
        return NULL;
    file->size = header->length + data_size + 1;
    clport_append_format(&file->path, "%s/%s-XXXXXX", clport_spool.directory.data, kind);
    file->data = file->path.data ? clport_os_create_mapped_file(file->path.data, file->size) : NULL;
    if (file->data) {
        memcpy(file->data, clport_get_string(header), header->length);
        return file;
    }
    clport_spool.counters->failure_count++;
    clport_close_spool_file(file);
    return NULL;
}

void clport_spool_text(const char *kind, const clport_text *text)
{
    clport_spool_file *file = clport_create_spool_file(kind, text, 0);
    if (file) {
        file->data[file->size - 1] = 1;
        clport_close_spool_file(file);
    }
}
