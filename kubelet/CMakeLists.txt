tare_folder(kubelet tare_cluster tare_host tare_k8s)
tare_embed(tare_kubelet guard.inc "${CMAKE_CURRENT_SOURCE_DIR}/change/guard.sh")
