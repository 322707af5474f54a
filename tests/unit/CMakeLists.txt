find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit-tests ${sources})
list(LENGTH sources count)
math(EXPR half "(${count} + 1) / 2")
set_target_properties(unit-tests PROPERTIES UNITY_BUILD_BATCH_SIZE ${half})
target_compile_definitions(unit-tests PRIVATE TARE_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit-tests PRIVATE tare_agent tare_cli tare_reporter GTest::gmock GTest::gtest_main rapidcheck)
# faults.cpp stands between the product and these calls. The programs are linked without it, so they have no hook.
foreach(call open write fsync fchmod fchown rename unlink mkdir rmdir)
  target_link_options(unit-tests PRIVATE -Wl,--wrap=${call})
endforeach()
gtest_discover_tests(unit-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300"
                     FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]" SKIP_REGULAR_EXPRESSION "^never$")

# Compiled here only so that clang-tidy and the compiler's warnings cover them.
file(GLOB fuzzers CONFIGURE_DEPENDS ../fuzz/*.cpp)
add_library(fuzz-sources OBJECT ${fuzzers})
target_link_libraries(fuzz-sources PRIVATE tare_api tare_kubelet)
