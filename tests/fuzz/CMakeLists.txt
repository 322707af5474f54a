add_executable(fuzzers fuzzers.cpp cluster_inputs.cpp)
target_link_libraries(fuzzers PRIVATE tare_api tare_kubelet)
target_link_options(fuzzers PRIVATE -fsanitize=fuzzer)
