{{/*
Takes the chart's context and a CRD's plural, and prints the template "tare.PLURAL" if this release is to manage it.

CRDs outlive their release, and Helm refuses to touch what another release or another tool made. Such a CRD is used as
it is while it matches this chart's. One that differs would silently drop the fields that it lacks, so that is an error.
*/}}
{{- define "tare.installCrd" -}}
{{- $root := first . }}
{{- $release := $root.Release }}
{{- if dig "crds" "enabled" true $root.Values.AsMap }}
{{- $text := include (print "tare." (last .)) $root }}
{{- $name := print (last .) ".tare.dev" }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name }}
{{- $owner := list
      (dig "metadata" "labels" "app.kubernetes.io/managed-by" "" $live)
      (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live)
      (dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $live) }}
{{- if or (empty $live) (deepEqual $owner (list "Helm" $release.Name $release.Namespace)) }}
{{- $text }}
{{- else if ne (toJson $live.spec.versions) (toJson (fromYaml $text).spec.versions) }}
{{- fail (printf `the CRD %s is from another version of Tare, and this release does not own it. Set crds.enabled=false to keep it as it is, or hand the CRDs over and try again:

  kubectl label crd --overwrite %[2]s app.kubernetes.io/managed-by=Helm
  kubectl annotate crd --overwrite %[2]s meta.helm.sh/release-name=%[3]s meta.helm.sh/release-namespace=%[4]s
` $name "nodereports.tare.dev reservationpolicies.tare.dev workloadsizings.tare.dev" $release.Name $release.Namespace) }}
{{- end }}
{{- end }}
{{- end }}
