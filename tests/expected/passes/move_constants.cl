
#line 1 "kernel.cl"
typedef global const uint table_type[32768] ;
kernel void k(global uint *x, global const uchar *clport_tables) { *x = (*(table_type *)(clport_tables + 0))[*x]; }
