name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yaml
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: The tag is the version
        run: 'grep -qxF "appVersion: ${GITHUB_REF_NAME#v}" deploy/helm/Chart.yaml'
      # buildah needs namespaces, and the tests a chroot.
      - run: >-
          docker run --rm --privileged -e CI=true -v "$PWD:/src" -w /src
          -e "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" -e "HOMEPAGE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" debian:12
          sh -c 'chown -R root: . && apt-get update -qq && apt-get install -qq -y make && make test-release test-arm64'
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: build/dist, if-no-files-found: error}
  publish:
    needs: [test, build]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist}
      - run: sha256sum --check SHA256SUMS
      - name: Push one image for both architectures, and the chart
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          buildah manifest create tare
          for archive in tare-image-*.tar; do buildah manifest add tare "docker-archive:$archive"; done
          buildah manifest push --all tare "docker://$repository:${GITHUB_REF_NAME#v}"
          helm push tare-*.tgz "oci://$repository/charts"
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
