tare_folder(host tare_posix tare_reservation)
