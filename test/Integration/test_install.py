"""cmake --install, pkg-config, and the packages of CPack."""

import re
import shlex
import shutil

import pytest
from outside import COUNT_MAIN, PROLOGUE, build_installed_example


def pkg_config(project, prefix, *arguments):
    return shlex.split(project.run("env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig", "pkg-config", *arguments).stdout)


def cpack(project, generator):
    project.run("cpack", "--config", project.build_folder / "CPackConfig.cmake", "-G", generator, "-B", project.folder)


def test_installation_does_not_lean_on_the_checkout(project, prefix):
    for path in prefix.glob("lib/**/*"):
        if path.suffix in (".cmake", ".pc"):
            assert str(project.root) not in path.read_text() and "/first" not in path.read_text()
    assert str(project.build_folder) not in project.run("readelf", "--dynamic", prefix / "bin/kernelc").stdout

    project.run(prefix / "bin/kernelc", "count.kc", "--shared", "-o", "installed")
    project.kernelc("count.kc", "-o", "built")
    installed = project.contents("installed")
    assert installed.items() > project.contents("built").items()
    assert installed["libkernelc_rt.so"] == (prefix / "lib/libkernelc_rt.so").read_bytes()


def test_installation_moves_to_a_path_that_looks_like_an_assignment(project, prefix):
    moved = shutil.copytree(prefix, project.folder / "os=linux and more", symlinks=True)
    project.run(moved / "bin/kernelc", "count.kc", "-o", "moved")
    project.kernelc("count.kc", "-o", "built")
    assert project.contents("moved") == project.contents("built")


def test_installed_compiler_runs_a_kernel(project, prefix):
    done = project.run(prefix / "bin/kernelc", "run", "count.kc", "up", "tally=[0,0,0]", "--device", "cpu")
    assert re.findall(r"\d+", done.stdout)[-3:] == ["1", "2", "3"]


@pytest.mark.parametrize("package", ["kernelc", "kernelc-shared"])
def test_pkg_config(project, prefix, package):
    project.run(*pkg_config(project, prefix, "--variable=kernelc", package), "count.kc", "--target", "cpu")
    project.write("main.c", COUNT_MAIN)
    project.run("cc", "main.c", "count.o", *pkg_config(project, prefix, "--cflags", "--libs", package))
    assert ("libkernelc_rt.so" in project.run("readelf", "--dynamic", "a.out").stdout) == (package == "kernelc-shared")
    project.run("env", f"LD_LIBRARY_PATH={prefix}/lib", "./a.out", status=7)
    assert pkg_config(project, prefix, "--modversion", package) == project.kernelc("--version").stdout.split()[1:]


def test_runtime_serves_without_the_compiler(project):
    project.run("cmake", "--install", project.build_folder, "--prefix", "runtime", "--component", "runtime")
    assert not (project.folder / "runtime/bin").exists()
    project.kernelc("count.kc", "--target", "cpu")
    project.write("main.c", COUNT_MAIN)

    def configure(lines, status=0):
        project.write("CMakeLists.txt", PROLOGUE + "find_package(kernelc REQUIRED)\n" + lines)
        done = project.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={project.folder}/runtime", status=status)
        return " ".join(done.stderr.split())

    for library in "runtime", "runtime_shared":
        configure(f"add_executable(app main.c count.o)\ntarget_link_libraries(app PRIVATE kernelc::{library})")
        project.run("cmake", "--build", "build")
        project.run("build/app", status=7)
    assert "but not the compiler" in configure("kernelc_add_library(count SOURCES count.kc)", status=1)
    assert "'compiler' is not installed" in configure("find_package(kernelc REQUIRED COMPONENTS compiler)", status=1)


def test_tarball_builds_an_example(project):
    cpack(project, "TGZ")
    (tarball,) = project.folder.glob("kernelc-*.tar.gz")
    project.run("tar", "-xf", tarball)
    build_installed_example(project, project.folder / tarball.name.removesuffix(".tar.gz"))


def test_debian_packages_name_what_they_need_and_build_an_example(project):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs Debian's packaging tools")
    cpack(project, "DEB")
    needs = {}
    for package in project.folder.glob("*.deb"):
        name, depends = (project.run("dpkg-deb", "--field", package, key).stdout for key in ("Package", "Depends"))
        needs[name.strip()] = {entry.split()[0] for entry in depends.split(",")}
        project.run("dpkg-deb", "--extract", package, "root")

    assert needs.keys() == {"kernelc", "kernelc-runtime"}
    assert needs["kernelc-runtime"] == {"libc6"}
    assert needs["kernelc"] >= {"kernelc-runtime", "g++", "libclang-common-22-dev", "libfmt9", "libjemalloc2"}
    # No package is known to provide NVRTC, so the compiler must start without it.
    assert "nvrtc" not in project.run("readelf", "--dynamic", "root/usr/bin/kernelc").stdout
    build_installed_example(project, project.folder / "root/usr")
