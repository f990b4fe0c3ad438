"""The C library, as CMake installs it, and the build that the manual shows."""

import os
import shutil

import pytest

import spirl

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


@pytest.fixture(scope="module")
def prefix(root, call, tmp_path_factory):
    folder, target = tmp_path_factory.mktemp("c"), os.environ.get("CARGO_TARGET_DIR", root / "target")
    settings = ("-DSPIRL_PROFILE=dev", f"-DSPIRL_TARGET_DIR={target}")
    call("cmake", "-G", "Ninja", "-S", root / "bindings/c", "-B", folder / "build", *settings)
    call("cmake", "--build", folder / "build")
    call("cmake", "--install", folder / "build", "--prefix", folder / "first")
    # An installation can be moved.
    yield (folder / "first").rename(folder / "prefix")
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def flags(prefix, call):
    found = call("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/spirl.pc")
    return [*found.stdout.decode().split(), f"-Wl,-rpath,{prefix}/lib"]


def test_the_calls_work_and_leak_nothing(root, scale, call, flags, tmp_path):
    program = tmp_path / "calls"
    call("cc", "-std=c99", *STRICT, "-g", root / "bindings/tests/calls.c", *flags, "-pthread", "-o", program)
    # Threads that take turns, as under Valgrind, would hide a race.
    call(program, scale.read_text())
    # A static hash table points into the middle of its block, which Valgrind calls possibly lost.
    leaks = ("--leak-check=full", "--errors-for-leak-kinds=definite,indirect")
    call("valgrind", *leaks, "--error-exitcode=9", program, scale.read_text())


def test_the_header_is_cpp_too(call, flags, tmp_path):
    (tmp_path / "a.cpp").write_text(
        "#include <spirl.h>\n#include <cstdio>\nint main() { std::puts(spirl_version()); }"
    )
    call("c++", *STRICT, tmp_path / "a.cpp", *flags, "-o", tmp_path / "a")
    assert call(tmp_path / "a").stdout.decode().strip() == spirl.__version__


@pytest.mark.parametrize("kind", ["static", "shared"])
def test_the_example_links_by_cmake_and_optimises(root, scale, call, prefix, tmp_path, kind):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.21)
        project(user C)
        find_package(spirl 0.2 CONFIG REQUIRED)
        add_executable(optimise "{root}/bindings/c/examples/optimise.c")
        target_link_libraries(optimise spirl::{kind})""")
    call("cmake", "-G", "Ninja", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    call("ninja", cwd=tmp_path)
    program, out, expected = tmp_path / "optimise", tmp_path / "out.spv", spirl.compile(scale, level="speed")
    call(program, scale, out)
    assert out.read_bytes() == expected
    assert b"CMakeLists.txt" in call(program, tmp_path / "CMakeLists.txt", out, status=1).stderr
    assert out.read_bytes() == expected


def test_ninja_builds_the_variants_and_only_once(root, call, prefix, tmp_path):
    example = root / "examples/cmake"
    assert (example / "CMakeLists.txt").read_text() in (root / "docs/build-systems.md").read_text()
    call("cmake", "-G", "Ninja", "-S", example, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("ninja", cwd=tmp_path)
    for width in (32, 64, 128):
        variant = tmp_path / f"scale_{width}.spv"
        call("spirv-val", "--target-env", "vulkan1.1", variant)
        assert spirl.reflect(variant)["entry_points"][0]["workgroup_size"] == [width, 1, 1]
    assert b"no work to do" in call("ninja", cwd=tmp_path).stdout
