# A toolchain file for Debian's cross compiler, and the sysroot that `scripts/setup arm64` unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}/../.tools/arm64" CMAKE_SYSROOT)
# The standard algorithm for pointer authentication is very slow to emulate.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu max,pauth-impdef=on -L "${CMAKE_SYSROOT}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_SKIP_RPATH ON)
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig")
# g++ notes every argument whose passing changed in its version 10.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
