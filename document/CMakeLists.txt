tare_folder(document nlohmann_json::nlohmann_json PRIVATE ${YAML_LIBRARY} Boost::headers)
# Gigabytes pass through this file, so it alone is built for speed, and the daemons leave it out.
set_source_files_properties(stream.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
