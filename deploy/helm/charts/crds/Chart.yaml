# Helm needs a resource's CRD before it reads the templates, and only a crds/ folder comes that early. The folder is in
# a subchart so that crds.enabled can leave it out. Upgrades come from the parent's templates.
apiVersion: v2
name: crds
version: 0.0.0
