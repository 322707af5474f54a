tare_folder(kubelet_change tare_kubelet_preflight PRIVATE abseil)
tare_embed(tare_kubelet_change guard.inc TEXT "${CMAKE_CURRENT_SOURCE_DIR}/guard.sh")
