# Writes target.sh, which tells the packaging scripts what this build is for and how to run its programs.
string(REPLACE x86_64 amd64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE aarch64 arm64 architecture "${architecture}")
list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR REPLACE ".+" "'\\0'" OUTPUT_VARIABLE emulator)
list(JOIN emulator " " emulator)
file(WRITE "${PROJECT_BINARY_DIR}/target.sh" "\
VERSION=${PROJECT_VERSION}
ARCHITECTURE=${architecture}
SYSROOT='${CMAKE_SYSROOT}'
STRIP='${CMAKE_STRIP}'
EMULATOR=(${emulator})
")

# NAME.inputs lists the files that each program was linked from.
add_link_options("LINKER:--dependency-file=${PROJECT_BINARY_DIR}/$<TARGET_PROPERTY:NAME>.inputs")
