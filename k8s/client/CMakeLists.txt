tare_folder(k8s_client tare_document tare_posix PRIVATE tare_k8s_objects abseil Boost::headers ${BOOST_URL_LIBRARY} OpenSSL::SSL Threads::Threads)

# Only the reporter runs a Loop, so that is a library of its own, which the command and the agent need not build.
set(on_a_loop download.cpp informer.cpp loop.cpp)
add_library(tare_k8s_loop STATIC ${on_a_loop})
target_link_libraries(tare_k8s_loop PUBLIC tare_k8s_client PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
get_target_property(blocking tare_k8s_client SOURCES)
list(TRANSFORM on_a_loop PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(REMOVE_ITEM blocking ${on_a_loop})

# Asio and Beast dominate compile time, so their users are a unit of their own.
set_target_properties(tare_k8s_client PROPERTIES SOURCES "${blocking}" UNITY_BUILD_MODE GROUP)
set_source_files_properties(${blocking} PROPERTIES UNITY_GROUP json)
set_source_files_properties(connection.cpp resolver.cpp socket.cpp stream.cpp PROPERTIES UNITY_GROUP asio)
