tare_folder(kubelet tare_k8s_objects tare_host tare_k8s_client)
tare_embed(tare_kubelet guard.inc "${CMAKE_CURRENT_SOURCE_DIR}/change/guard.sh")
