tare_folder(audit tare_api)
