tare_folder(telemetry tare_k8s_client PRIVATE Boost::headers ${PROMETHEUS_LIBRARY} Threads::Threads)
# Beast and spdlog dominate compile time, so each stays in one file of its own.
set_target_properties(tare_telemetry PROPERTIES UNITY_BUILD OFF)
