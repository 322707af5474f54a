# Each uses only those before it.
foreach(folder discover preflight change)
  add_subdirectory(${folder})
endforeach()
add_library(tare_kubelet ALIAS tare_kubelet_change)
