tare_folder(reservation)
file(GLOB presets CONFIGURE_DEPENDS presets/*.yaml)
tare_embed(tare_reservation presets.inc ${presets})
