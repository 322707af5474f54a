name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # The lab makes namespaces and cgroups of its own, and its overlays need a /tmp that is no overlay.
      - run: >-
          docker run --rm --privileged --cgroupns=host -e CI=true -v "$PWD:/src" -v /tmp -w /src
          --tmpfs /run debian:12 sh -c 'chown -R root: . && apt-get update -qq && apt-get install -qq -y make && make test'
