tare_folder(rollout tare_cluster)
