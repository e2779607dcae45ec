// error[missing-feature]: an atomic operation on half needs float-atomics (cl_ext_float_atomics): adreno lacks it
