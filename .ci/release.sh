#!/usr/bin/env bash
# The checks that are too slow for every change: each adapter feature alone, the documentation, and the crates as they
# would be published.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

for feature in "" $(sed -n 's/^\([a-z]*\) = \["dep:.*/\1/p' outstaff-adapters/Cargo.toml); do
    cargo clippy --locked --package outstaff-adapters --no-default-features --features "$feature" -- -D warnings
done
RUSTDOCFLAGS=-Dwarnings cargo doc --workspace --locked --no-deps
cargo package --workspace --locked --exclude outstaff-fixtures --exclude outstaff-fuzz --exclude outstaff-simulation
