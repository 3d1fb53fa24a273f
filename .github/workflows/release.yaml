name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    # This runner comes with buildah, Helm and gh.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      TAG: ${{ github.ref_name }}
      BUILDAH_ISOLATION: chroot
    steps:
      - uses: actions/checkout@v4
        with:
          # Only the last two steps get the token, so no dependency sees it while it is installed or bundled.
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci --ignore-scripts
      - name: Build the image, the chart, the manifests and the plugin
        run: npm run release -- build "$TAG"
      - name: Push the image and the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<< "$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          npm run release -- push "$TAG"
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$TAG" release/* --verify-tag --generate-notes --prerelease=${{ contains(github.ref_name, '-') }}
