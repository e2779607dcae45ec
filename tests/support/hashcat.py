"""Hashcat's kernels, and the -D options that its host builds them with."""

from .corpora import get_kernel_directory


def list_kernels():
    return sorted(get_kernel_directory("hashcat").glob("m[0-9]*.cl"))


def get_host_defines(path):
    """Return the macros for kernel `path` on a generic GPU, with the sizes that some modules add."""
    return {
        "KERNEL_STATIC": "1",
        "INCLUDE_PATH": ".",
        "XM2S(x)": "#x",
        "M2S(x)": "XM2S(x)",
        "LOCAL_MEM_TYPE": "1",
        "VENDOR_ID": "2147483648",
        "CUDA_ARCH": "0",
        "DEVICE_TYPE": "4",
        "VECT_SIZE": "1",
        **{
            f"HAS_{name}": "0"
            for name in ("ADD", "ADDC", "SUB", "SUBC", "VADD", "VSUB", "BFE", "LOP3", "PRMT")
        },
        **{f"DGST_R{index}": str(index) for index in range(4)},
        "DGST_ELEM": "4",
        "KERN_TYPE": str(int(path.name[1:6])),
        "ATTACK_EXEC": "11",
        "ATTACK_KERN": "0",
        "ATTACK_MODE": "0",
        "_unroll": "1",
        "FIXED_LOCAL_SIZE": "8",
        "FIXED_LOCAL_SIZE_COMP": "8",
        **{f"SCRYPT_{name}": "1" for name in ("R", "P", "TMTO")},
        "SCRYPT_N": "1024",
        "SCRYPT_TMP_ELEM": "8",
        "DESCRYPT_SALT": "1",
    }
