"""Provide hand-written lowered kernels and their plan, so that the glue is tested without the passes."""

from clport.model.plan import (
    GlobalsBuffer,
    ImageAccess,
    ImageParameter,
    ImageStorage,
    ImplicitArgument,
    ImplicitArgumentRole,
    Kernel,
    Parameter,
    ParameterKind,
    Plan,
)
from tests.support.hosts import make_fake_translation

SOURCE = """
typedef struct { int count; float scale; } settings;

kernel void echo(global float *out, char c, ushort2 u, float3 f, long l, settings s, local int *scratch) {
    scratch[0] = s.count;
    out[0] = c; out[1] = u.y; out[2] = f.z; out[3] = l;
    out[4] = scratch[0] * s.scale; out[5] = GAIN * TWICE(2);
}

kernel void where(global int *out) {
    out[0] = get_global_offset(1); out[1] = get_local_size(0); out[2] = get_work_dim();
#if defined(EXTRA) || !defined(DEFAULT)
    out[2] = -1;
#endif
}

kernel void clport_start(global int *variables) { variables[0] = 100; }

kernel void count(global int *out, local int *scratch, global int *variables) {
    scratch[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        for (int i = 0; i < get_local_size(0); i++)
            atomic_add(&variables[1], scratch[i]);
    if (get_global_id(0) == 0)
        out[0] = ++variables[0];
}

kernel void total(global int *out, global int *variables) { out[0] = variables[1]; }

kernel void clport_step(global int *out, uint sampler) { out[0] = sampler; }

#define AT (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define STAMP(at) (float4)(at.x + 10 * at.y + 100 * at.z)

kernel void stamp_tiles(write_only image2d_t out, int8 layout) {
    if (AT.x % 2)
        write_imagef(out, AT.xy + layout.s01 * (int2)(AT.z % layout.s6, AT.z / layout.s6), STAMP(AT));
}

kernel void stamp_array(write_only image2d_array_t out) {
    if (AT.x % 2)
        write_imagef(out, AT, STAMP(AT));
}

kernel void add_one(global float *in, global float *out, int8 in_layout, int8 layout) {
    int i = (AT.z * layout.s5 + AT.y) * layout.s4 + AT.x;
#if CLPORT_FORMAT == 0x10B010DE
    out[i] = in[i] + 1;
#endif
}

kernel void negate(global float *line, int8 layout) { line[get_global_id(0)] *= -1; }

kernel void peek(read_only image3d_t in, sampler_t sampler, global float *out, int8 layout) {
    out[0] = read_imagef(in, sampler, (float4)(-1, 1, 2, 0)).x;
    out[1] = layout.s2;
}
"""


def make_value_parameter(name, scalar, size, width=1):
    return Parameter(name, ParameterKind.VALUE, scalar or "settings", scalar, width, size)


def make_image_parameter(name, access, storage, shape="3d", macro=""):
    return Parameter(
        name, ParameterKind.IMAGE, f"image{shape}_t", image=ImageParameter(shape, access, storage, macro)
    )


def make_buffer_parameter(name):
    return Parameter(name, ParameterKind.BUFFER, "global float *", "float", size=4, writable=True)


LAYOUT = ImplicitArgument(ImplicitArgumentRole.LAYOUT, 0)
BUFFER_IMAGE_PARAMETERS = (
    make_image_parameter("in", ImageAccess.READ, ImageStorage.BUFFER, macro="CLPORT_FORMAT_0"),
    make_image_parameter("out", ImageAccess.WRITE, ImageStorage.BUFFER, macro="CLPORT_FORMAT_1"),
)
SAMPLER = Parameter("sampler", ParameterKind.SAMPLER, "sampler_t")
ECHO_PARAMETERS = (
    make_buffer_parameter("out"),
    make_value_parameter("class", "char", 1),
    make_value_parameter("new", "ushort", 4, 2),
    make_value_parameter("queue", "float", 16, 3),
    make_value_parameter("N", "long", 8),
    make_value_parameter("errno", "", 8),
    Parameter("lambda", ParameterKind.LOCAL, "local int *"),
)
PLAN = Plan(
    (
        Kernel("echo", ECHO_PARAMETERS),
        Kernel("where", (make_buffer_parameter("out"),)),
        Kernel(
            "count",
            (make_buffer_parameter("out"),),
            (
                ImplicitArgument(ImplicitArgumentRole.SCRATCH, size=4),
                ImplicitArgument(ImplicitArgumentRole.GLOBALS),
            ),
        ),
        Kernel("total", (make_buffer_parameter("out"),), (ImplicitArgument(ImplicitArgumentRole.GLOBALS),)),
        Kernel(
            "step",
            (
                make_buffer_parameter("out"),
                Parameter("s", ParameterKind.SAMPLER, "", is_sampler_bitfield=True),
            ),
            output_name="clport_step",
        ),
        Kernel(
            "stamp_tiles", (make_image_parameter("out", ImageAccess.WRITE, ImageStorage.TILES),), (LAYOUT,)
        ),
        Kernel("stamp_array", (make_image_parameter("out", ImageAccess.WRITE, ImageStorage.ARRAY),)),
        Kernel(
            "add_one", BUFFER_IMAGE_PARAMETERS, (LAYOUT, ImplicitArgument(ImplicitArgumentRole.LAYOUT, 1))
        ),
        Kernel(
            "negate",
            (make_image_parameter("line", ImageAccess.READ_WRITE, ImageStorage.BUFFER, "1d_buffer"),),
            (LAYOUT,),
        ),
        Kernel(
            "peek",
            (
                make_image_parameter("in", ImageAccess.READ, ImageStorage.NATIVE),
                SAMPLER,
                make_buffer_parameter("out"),
            ),
            (LAYOUT,),
        ),
    ),
    defines=(("GAIN", "3 + 0.5f"), ("TWICE(x)", "(2 * (x))"), ("DEFAULT", "1")),
    required_features=("images", "image-arrays"),
    globals=GlobalsBuffer(8, "clport_start"),
)
OUTPUT = make_fake_translation("hand/written.cl", SOURCE, PLAN)
