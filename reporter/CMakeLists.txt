# Abseil reads the time zone database, which g++ 12's <chrono> cannot. Its CMake package names only shared libraries.
foreach(part time time_zone civil_time strings strings_internal int128 base spinlock_wait raw_logging_internal throw_delegate)
  find_library(ABSL_${part} libabsl_${part}.a REQUIRED)
  list(APPEND time_zones ${ABSL_${part}})
endforeach()
tare_folder(reporter tare_api tare_k8s_loop tare_telemetry PRIVATE ${time_zones})
add_executable(tare-reporter main.cpp)
target_link_libraries(tare-reporter PRIVATE tare_reporter CLI11::CLI11)
install(TARGETS tare-reporter)
