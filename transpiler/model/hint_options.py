"""Lists the build options that change no result, and that a build may drop if its driver rejects them."""

HINT_OPTION_PREFIXES = (
    *("-cl-no-subgroup-ifp", "-cl-strict-aliasing"),
    *("-cl-nv-verbose", "-cl-nv-maxrregcount=", "-cl-nv-opt-level="),
    *(
        "-cl-intel-greater-than-4GB-buffer-required",
        "-cl-intel-no-prera-scheduling",
        "-cl-intel-256-GRF-per-thread",
    ),
    *("-save-temps", "-fbin-", "-fno-bin-"),
    *("-O0", "-O1", "-O2", "-O3", "-O4", "-O5"),
    *("-Wall", "-Wextra", "-Wno-"),
)
