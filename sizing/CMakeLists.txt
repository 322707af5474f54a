tare_folder(sizing tare_k8s_objects)
file(GLOB products CONFIGURE_DEPENDS products/*.yaml)
tare_embed(tare_sizing products.inc ${products})
