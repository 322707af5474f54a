tare_folder(posix)
