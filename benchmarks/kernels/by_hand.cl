// Each workload on plain buffers, as a careful author would write it: one format, 32-bit indices, addressing once
// for each axis and no check that the launch makes needless. `n` is the size of the first image.

kernel void stencil(const global float *restrict in, global float *restrict out, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const int slice = n.x * n.y, i = z * slice + y * n.x + x;
    const float around = in[i - (x > 0)] + in[i + (x < n.x - 1)]
                       + in[y > 0 ? i - n.x : i] + in[y < n.y - 1 ? i + n.x : i]
                       + in[z > 0 ? i - slice : i] + in[z < n.z - 1 ? i + slice : i];
    out[i] = 0.4f * in[i] + 0.1f * around;
}

// Two neighbours along an axis, already multiplied by its stride, and the weight of the second.
typedef struct { int low, high; float weight; } taps;

static inline taps repeating(float s, int size, int stride) {
    const float u = (s - floor(s)) * size - 0.5f, whole = floor(u);
    const int i = (int)whole;
    const taps t = {(i < 0 ? size - 1 : i) * stride, (i + 1 < size ? i + 1 : 0) * stride, u - whole};
    return t;
}

static inline taps clamped(float u, int size, int stride) {
    const float whole = floor(u - 0.5f);
    const int i = (int)whole;
    const taps t = {clamp(i, 0, size - 1) * stride, clamp(i + 1, 0, size - 1) * stride, u - 0.5f - whole};
    return t;
}

#define LINE(in, row, x) mix(in[(row) + x.low], in[(row) + x.high], x.weight)
#define PLANE(in, slice, x, y) mix(LINE(in, (slice) + y.low, x), LINE(in, (slice) + y.high, x), y.weight)
#define CUBE(in, x, y, z) mix(PLANE(in, z.low, x, y), PLANE(in, z.high, x, y), z.weight)

kernel void resample(const global float *restrict in, global float *restrict out, float step, int4 n) {
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    const taps x = repeating(i * step - 0.1f, n.x, 1), y = repeating(j * step - 0.1f, n.y, n.x),
               z = repeating(k * step - 0.1f, n.z, n.x * n.y);
    out[(k * n.y + j) * n.x + i] = CUBE(in, x, y, z);
}

kernel void blur(const global uchar4 *restrict in, global uchar4 *restrict out, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        const int row = clamp(y + dy, 0, n.y - 1) * n.x;
        for (int dx = -2; dx <= 2; dx++)
            sum += convert_float4(in[row + clamp(x + dx, 0, n.x - 1)]) * (1.0f / 255.0f);
    }
    out[y * n.x + x] = convert_uchar4_sat_rte(sum * 0.04f * 255.0f);
}

kernel void diffuse(const global float4 *restrict in, global float4 *restrict out, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), i = y * n.x + x;
    out[i] = 0.25f * (in[i - (x > 0)] + in[i + (x < n.x - 1)] + in[y > 0 ? i - n.x : i] + in[y < n.y - 1 ? i + n.x : i]);
}

kernel void march(const global float *restrict volume, global float *restrict out, int steps, int4 n) {
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    const float2 screen = (convert_float2(p) + 0.5f) / get_global_size(0);
    const float4 stride = (float4)(0.3f * (screen - 0.5f), 1.0f, 0.0f) / steps;
    float4 at = (float4)(0.15f + 0.7f * screen, 0.0f, 0.0f);
    float light = 0.0f, clear = 1.0f;
    for (int i = 0; i < steps; i++, at += stride) {
        const taps x = clamped(at.x * n.x, n.x, 1), y = clamped(at.y * n.y, n.y, n.x),
                   z = clamped(at.z * n.z, n.z, n.x * n.y);
        const float density = CUBE(volume, x, y, z);
        light += clear * 0.02f * density;
        clear *= 1.0f - 0.02f * density;
    }
    out[p.y * (int)get_global_size(0) + p.x] = light;
}

// What three kernels of darktable compute.

kernel void exposure(const global float4 *restrict in, global float4 *restrict out, int width, int height,
                     float offset, float gain, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), i = y * n.x + x;
    if (x < width && y < height) {
        const float4 c = in[i];
        out[i] = (float4)((c.xyz - offset) * gain, c.w);
    }
}

kernel void eaw_decompose(const global float4 *restrict in, global float4 *restrict low, global float4 *restrict high,
                          int width, int height, int level, float sharpness, const global float *restrict filter,
                          int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), i = y * n.x + x, gap = 1 << level;
    if (x < width && y < height) {
        const float4 centre = in[i];
        float4 total = 0.0f, weights = 0.0f;
        for (int v = 0; v < 5; v++) {
            const int row = clamp(y + (v - 2) * gap, 0, n.y - 1) * n.x;
            for (int u = 0; u < 5; u++) {
                const float4 c = in[row + clamp(x + (u - 2) * gap, 0, n.x - 1)], d = (centre - c) * (centre - c);
                const float chroma = native_exp(-sharpness * (d.y + d.z));
                const float4 weight = filter[5 * v + u] * (float4)(native_exp(-sharpness * d.x), chroma, chroma, 1.0f);
                total += weight * c;
                weights += weight;
            }
        }
        const float4 mean = (float4)(total.xyz / weights.xyz, centre.w);
        low[i] = mean;
        high[i] = centre - mean;
    }
}

static inline float4 bilinear(const global float4 *restrict in, float2 at, int2 last, int4 n) {
    const taps x = clamped(clamp(at.x, 0.0f, (float)last.x), n.x, 1), y = clamped(clamp(at.y, 0.0f, (float)last.y), n.y, n.x);
    return PLANE(in, 0, x, y);
}

kernel void lens_distort_bilinear(const global float4 *restrict in, global float4 *restrict out, int width, int height,
                                  int in_width, int in_height, int left, int top, const global float2 *restrict map,
                                  int check, int grey, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x < width && y < height) {
        const float2 corner = (float2)(left, top), red = map[3 * i], green = map[3 * i + 1], blue = map[3 * i + 2];
        const int2 last = (int2)(in_width, in_height) - 1;
        float4 c = 0.0f;
        if (!check || all(isfinite(red) & isfinite(green) & isfinite(blue))) {
            c = bilinear(in, green - corner, last, n);
            c.x = bilinear(in, red - corner, last, n).x;
            c.z = bilinear(in, blue - corner, last, n).z;
        }
        c = all(isfinite(c.xyz)) ? c : 0.0f;
        out[i] = grey ? c.yyyw : c;
    }
}

// What three kernels of gputools compute.

kernel void convolve2d(const global float *restrict in, const global float *restrict filter, global float *restrict out,
                       int width, int height, int columns, int rows, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1);
    float total = 0.0f;
    for (int u = 0; u < columns; u++) {
        const int column = clamp(x + u - columns / 2, 0, n.x - 1);
        for (int v = 0; v < rows; v++)
            total += filter[v * columns + u] * in[clamp(y + v - rows / 2, 0, n.y - 1) * n.x + column];
    }
    out[y * width + x] = total;
}

// A tap outside the image is the border, 0: it gets no weight.
static inline float2 weights_inside(float u, int size) {
    const float whole = floor(u);
    const uint i = (int)whole;
    return (float2)(i < size ? 1.0f - (u - whole) : 0.0f, i + 1 < size ? u - whole : 0.0f);
}

#define WEIGHTED_LINE(row) (a.x * in[(row) + x.low] + a.y * in[(row) + x.high])
#define WEIGHTED_PLANE(slice) (b.x * WEIGHTED_LINE((slice) + y.low) + b.y * WEIGHTED_LINE((slice) + y.high))

kernel void affine3(const global float *restrict in, global float *restrict out, constant float *m, int4 n) {
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    const float u = m[8] * k + m[9] * j + m[10] * i + m[11], v = m[4] * k + m[5] * j + m[6] * i + m[7],
                w = m[0] * k + m[1] * j + m[2] * i + m[3];
    const taps x = clamped(u + 0.5f, n.x, 1), y = clamped(v + 0.5f, n.y, n.x), z = clamped(w + 0.5f, n.z, n.x * n.y);
    const float2 a = weights_inside(u + 0.5f - 0.5f, n.x), b = weights_inside(v + 0.5f - 0.5f, n.y),
                 c = weights_inside(w + 0.5f - 0.5f, n.z);
    out[(k * n.y + j) * n.x + i] = c.x * WEIGHTED_PLANE(z.low) + c.y * WEIGHTED_PLANE(z.high);
}

kernel void grad_step(const global float *restrict in, const global float4 *restrict dual, global float4 *restrict out,
                      float weight, int4 n) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const int slice = n.x * n.y, i = z * slice + y * n.x + x;
    const float3 next = (float3)(in[i + (x < n.x - 1)], in[y < n.y - 1 ? i + n.x : i], in[z < n.z - 1 ? i + slice : i]);
    const float4 slope = (float4)(next - in[i], 0.0f);
    out[i] = (dual[i] - slope * (1.0f / 6.0f)) / (1.0f + length(slope) * 0.5f / weight);
}
