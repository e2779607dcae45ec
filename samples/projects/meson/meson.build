# meson setup build && meson compile -C build && build/mirror
project('mirror', 'c', default_options: ['c_std=c99', 'warning_level=3'], meson_version: '>= 0.55')

clport = find_program('clport')

# One custom_target for each kernel file. Meson wants outputs in the build directory of this file.
mirror_glue = custom_target(
  'mirror_cl',
  input: 'kernels/mirror.cl',
  output: '@BASENAME@_cl.h',
  depfile: '@BASENAME@_cl.d',
  command: [clport, 'translate', '@INPUT@', '-o', '@OUTDIR@', '-t', 'cl3.0-minimal',
            '--no-verify', '-q', '--depfile', '@DEPFILE@'],
)

executable('mirror', 'mirror.c', mirror_glue, dependencies: dependency('OpenCL'))
