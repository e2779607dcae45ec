// Support for the kernel that initializes program-scope variables.

static inline void clport_copy_to_global(global uchar *destination, const private void *source, size_t size)
{
    for (size_t i = 0; i < size; i++)
        destination[i] = ((const private uchar *)source)[i];
}
