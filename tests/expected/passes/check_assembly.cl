// error[foreign-assembly]: this is NVIDIA's assembly, which apple-m1 cannot run
