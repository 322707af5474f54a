tare_folder(document nlohmann_json::nlohmann_json PRIVATE ${YAML_LIBRARY})
