constant int table[32] = {1, 2, 3};
kernel __attribute__((reqd_work_group_size(128, 1, 1))) void wide(global int *out, int16 a, int16 b)
{
    out[get_global_id(0)] = table[*out] + a.s0 + b.s1;
}
