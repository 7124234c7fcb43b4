# A tag such as v0.1.0 drafts a release with `ost` for Linux. docs/contributing.md has the steps around it.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - name: Hold the tag to the version
        run: test "$GITHUB_REF_NAME" = "v$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)"
      - name: Use the minimum Rust version
        run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
      - run: cargo test --workspace --locked
      - run: bash .ci/release.sh
      - name: Look for advisories
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked cargo-deny@0.19.0
          cargo deny --locked check --config .ci/deny.toml

  build:
    needs: check
    strategy:
      matrix:
        # The oldest runners, since a binary needs the glibc that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: rustup default stable && rustup update stable
      - run: cargo install --locked --path outstaff-cli --root installed --no-track
      - name: Run the demo away from the checkout
        run: cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/installed/bin/ost" demo --exit
      - name: Pack
        run: |
          cp README.md CHANGELOG.md LICENSE-* installed
          mkdir installed/completions
          for shell in bash fish zsh; do
            installed/bin/ost completions "$shell" >"installed/completions/ost.$shell"
          done
          installed/bin/ost schema >installed/team.schema.json
          name=ost-$GITHUB_REF_NAME-$(uname -m)-linux
          mv installed "$name"
          tar czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: ost-*.tar.gz
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v4
        with: { path: assets, merge-multiple: true }
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd assets && sha256sum -- *.tar.gz >SHA256SUMS)
          awk '/^## /{ entries++; next } entries == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md assets/*
