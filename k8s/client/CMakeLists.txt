tare_folder(k8s_client tare_document tare_posix PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
# Beast dominates compile time, so it stays in one file of its own.
set_source_files_properties(connection.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
