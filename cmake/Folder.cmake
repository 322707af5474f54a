# tare_folder(NAME [PUBLIC libs...] [PRIVATE libs...]) makes the current folder one static library.
#
# Each folder has an include root that holds only itself, so including a header of a folder that is
# not linked fails to compile. main.cpp is left to the program's own target.
function(tare_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(root "${PROJECT_BINARY_DIR}/include/${name}")
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)
  add_library(tare_${name} STATIC ${sources})
  target_include_directories(tare_${name} PUBLIC "${root}")
  target_link_libraries(tare_${name} PUBLIC fmt::fmt-header-only ${ARGN})
endfunction()

# tare_embed(TARGET OUTPUT FILES...) writes OUTPUT, a list of {"name", "text"} initialisers for TARGET to include.
# With TEXT before a single file, OUTPUT is only its text, as a string literal.
function(tare_embed target output)
  cmake_parse_arguments(PARSE_ARGV 2 embed TEXT "" "")
  set(entries "")
  foreach(path ${embed_UNPARSED_ARGUMENTS})
    get_filename_component(name "${path}" NAME_WLE)
    file(READ "${path}" text)
    set(literal "R\"embedded(${text})embedded\"")
    if(embed_TEXT)
      set(entries "${literal}\n")
    else()
      string(APPEND entries "{\"${name}\", ${literal}},\n")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endforeach()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  file(WRITE "${folder}/${output}.new" "${entries}")
  file(COPY_FILE "${folder}/${output}.new" "${folder}/${output}" ONLY_IF_DIFFERENT)
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
endfunction()
