tare_folder(agent tare_api tare_kubelet tare_telemetry PRIVATE PkgConfig::systemd)
add_executable(tare-agent main.cpp)
target_link_libraries(tare-agent PRIVATE tare_agent CLI11::CLI11)
install(TARGETS tare-agent)
