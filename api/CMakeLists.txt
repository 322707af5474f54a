tare_folder(api tare_rollout tare_sizing)
