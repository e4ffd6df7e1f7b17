# Builds the binary for each platform. For a version's tag, it attaches them to a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old system, so that the binary runs with an old C library too.
          - { os: ubuntu-latest, container: "almalinux:8", target: x86_64-unknown-linux-gnu, binary: whyred }
          - { os: macos-latest, target: aarch64-apple-darwin, binary: whyred }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, binary: whyred.exe }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
    steps:
      - name: Equip the container
        if: matrix.container
        run: |
          dnf install -y gcc git make tar
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - name: Build
        run: cargo +stable build --locked --release --target "$TARGET"
      - name: Report on the demo
        run: |
          "target/$TARGET/release/$BINARY" report assets/demo/runs | tee report.txt
          grep -q '^Cause' report.txt
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("target/$TARGET/release/$BINARY" --version)" = "whyred ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir "whyred-$TARGET"
          cp "target/$TARGET/release/$BINARY" README.md LICENSE docs/notices.md "whyred-$TARGET"
          tar -czf "whyred-$TARGET.tar.gz" "whyred-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: whyred-${{ matrix.target }}
          path: whyred-${{ matrix.target }}.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --title "whyred $GITHUB_REF_NAME" --notes "" whyred-*.tar.gz
