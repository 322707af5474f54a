tare_folder(rollout tare_k8s_objects)
