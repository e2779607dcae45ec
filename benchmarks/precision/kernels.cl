// The host defines `real` as double, float or half.

// Memory-bound: two loads and a store for two operations.
kernel void triad(global real *out, global const real *x, global const real *y)
{
    size_t i = get_global_id(0);
    out[i] = x[i] + (real)0.3f * y[i];
}

// Compute-bound, with the usual mix of operations: the pull of 512 bodies on one.
kernel void n_body(global real *out, global const real *x, global const real *y)
{
    size_t i = get_global_id(0);
    real own_x = x[i], own_y = y[i], pull_x = 0, pull_y = 0;
    for (int j = 0; j < 512; j++) {
        real dx = x[j] - own_x, dy = y[j] - own_y;
        real square = dx * dx + dy * dy + 1;
        real strength = 1 / (square * sqrt(square));
        pull_x += dx * strength;
        pull_y += dy * strength;
    }
    out[i] = pull_x - pull_y;
}

// Compute-bound, and the worst case: hardware does each step in one fused instruction.
kernel void multiply_add(global real *out, global const real *x, global const real *y)
{
    size_t i = get_global_id(0);
    real factor = x[i], term = y[i], sum = term;
    for (int j = 0; j < 2048; j++)
        sum = sum * factor + term;
    out[i] = sum;
}

// Compute-bound in the math library.
kernel void functions(global real *out, global const real *x, global const real *y)
{
    size_t i = get_global_id(0);
    real value = x[i], offset = y[i] + 2;
    for (int j = 0; j < 64; j++)
        value = log(offset + exp(sin(value)));
    out[i] = value;
}
