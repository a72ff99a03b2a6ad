"""Compares tenrec's GPU lane with PyTorch's, and runs its Rust tests, from the programs in this folder."""

import argparse
import ctypes
import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
# These need a Rust compiler, and a model of 90 MB.
LEFT_OUT = ["gpu::driver::", "nn::minilm::"]
# Where a container is given NVIDIA's driver.
MOUNTED = "/usr/local/nvidia"


def unpack(name: str, scratch: Path) -> str:
    program = scratch / name
    program.write_bytes(lzma.decompress((FOLDER / f"{name}.xz").read_bytes()))
    program.chmod(0o755)
    return str(program)


def environment(scratch: Path) -> dict[str, str]:
    """Lends the programs those of our libraries that this machine lacks, and shows them where drivers are."""
    for library in (FOLDER / "lib").iterdir():
        try:
            ctypes.CDLL(library.name)
        except OSError:
            (scratch / library.name).symlink_to(library)

    def extended(variable: str, *folders: str) -> dict[str, str]:
        return {variable: ":".join(filter(None, [os.environ.get(variable), *folders]))}

    shares = ["/usr/local/share", "/usr/share", f"{MOUNTED}/share"]
    return {
        **os.environ,
        **extended("LD_LIBRARY_PATH", f"{MOUNTED}/lib64", str(scratch)),
        **extended("XDG_DATA_DIRS", *shares),
        **extended("__EGL_VENDOR_LIBRARY_DIRS", *[f"{share}/glvnd/egl_vendor.d" for share in ["/etc", *shares]]),
        "TENREC_DEVICE": "gpu",
    }


def test(program: str, env: dict[str, str], filters: list[str]) -> bool:
    print(f"\nThe Rust tests, without {' and '.join(LEFT_OUT)}", flush=True)
    # Many tests open devices of their own, and a driver allows only so many.
    threads = min(8, len(os.sched_getaffinity(0)))
    skips = [f"--skip={name}" for name in LEFT_OUT]
    command = [program, "--format=terse", f"--test-threads={threads}", *skips, *filters]
    return subprocess.run(command, cwd=FOLDER, env=env).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["compare", "tests"], help="do one of the two")
    parser.add_argument("--small", action="store_true", help="small sizes, and PyTorch's CPU if it has no GPU")
    parser.add_argument("--kernels", action="store_true", help="list each row's kernels, with their times")
    parser.add_argument("filters", nargs="*", help="run only the rows and tests whose names hold one of these")
    arguments = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        env = environment(scratch)
        if arguments.only != "tests":
            sys.dont_write_bytecode = True
            from compare import compare

            passed &= compare(unpack("server", scratch), env, scratch, arguments)
        if arguments.only != "compare":
            passed &= test(unpack("tests", scratch), env, arguments.filters)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
