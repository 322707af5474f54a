tare_folder(sizing tare_cluster)
file(GLOB products CONFIGURE_DEPENDS products/*.yaml)
tare_embed(tare_sizing products.inc ${products})
