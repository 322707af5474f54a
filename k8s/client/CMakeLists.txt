tare_folder(k8s_client tare_document tare_posix PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
# Asio and Beast dominate compile time, so their users are a unit of their own.
file(GLOB all CONFIGURE_DEPENDS *.cpp)
set_target_properties(tare_k8s_client PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${all} PROPERTIES UNITY_GROUP json)
set_source_files_properties(connection.cpp socket.cpp PROPERTIES UNITY_GROUP asio)
# Only the reporter runs a Loop. Apart from the rest, its code and its thread-local state stay out of the agent.
set_source_files_properties(download.cpp loop.cpp PROPERTIES UNITY_GROUP loop)
