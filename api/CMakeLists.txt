tare_folder(api tare_advice tare_rollout tare_sizing)
