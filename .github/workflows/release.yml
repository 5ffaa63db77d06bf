name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The tests of the archives make namespaces.
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/release
      - run: scripts/test-old-linux
      - run: scripts/test-aarch64
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        # A release holds no folders, so the Maven repository goes into an archive.
        run: |
          tar --create --gzip --file hangproof-maven.tar.gz maven
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz ./*.vsix SHA256SUMS
