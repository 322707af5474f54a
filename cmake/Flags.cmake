# Warnings, hardening and sanitizers, for every target.
include("${CMAKE_CURRENT_LIST_DIR}/Target.cmake")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS JSON_USE_IMPLICIT_CONVERSIONS=0 TARE_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--gc-sections -Wl,-z,relro,-z,now,-z,noexecstack)
include(CheckLinkerFlag)
check_linker_flag(CXX "-Wl,--fatal-warnings,-z,pack-relative-relocs" TARE_PACK_RELOCATIONS)
if(TARE_PACK_RELOCATIONS)
  # OpenSSL's tables would otherwise keep half a megabyte of relocations resident.
  add_link_options(-Wl,-z,pack-relative-relocs)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 reports these inside std::optional and std::string, on correct code.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
  # It also takes a source file included by a unity build for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(TARE_WERROR)
  add_compile_options(-Werror)
endif()
if(TARE_SANITIZE OR TARE_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TARE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
