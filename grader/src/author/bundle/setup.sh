#!/usr/bin/env bash
# Installs whatever this Debian or Ubuntu image lacks: a linker, Rust, and a grader that runs on it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
readonly here

if ! command -v cc >/dev/null || ! command -v make >/dev/null; then
  apt-get update
  apt-get install --yes build-essential ca-certificates curl
fi
# If the course pins a release, no other will do.
if [[ $(rustc --version 2>/dev/null) != 'rustc @PINNED@'* ]]; then
  command -v curl >/dev/null || { apt-get update && apt-get install --yes ca-certificates curl; }
  # Outside root's home, so that the user who runs a submission can reach it.
  export RUSTUP_HOME=/opt/rust CARGO_HOME=/opt/rust RUSTUP_INIT_SKIP_PATH_CHECK=yes PATH=/opt/rust/bin:$PATH
  curl --proto '=https' --silent --show-error --fail https://sh.rustup.rs |
    sh -s -- -y --no-modify-path --profile minimal --default-toolchain @RUST@
fi
components=(@COMPONENTS@)
for component in "${components[@]}"; do
  cargo "${component/rustfmt/fmt}" --version >/dev/null 2>&1 || rustup component add "$component"
done
chmod +x "$here/bin/grader" 2>/dev/null || true
if ! "$here/bin/grader" --version 2>/dev/null; then
  cargo build --release --manifest-path "$here/build/Cargo.toml" --package grader --features staff
  install -D "$here/build/target/release/grader" /opt/grader/grader
  rm -rf "$here/build/target"
fi

# Grading a package's starter builds its dependencies, so that no student has to wait for that.
if [[ -d "$here/assignments/@NAME@/vendor" ]]; then
  grader=$here/bin/grader
  "$grader" --version >/dev/null 2>&1 || grader=/opt/grader/grader
  export GRADER_CACHE=${GRADER_CACHE:-/opt/grader/cache}
  "$grader" run --assignment "$here/assignments/@NAME@" --public --sandbox off >/dev/null || (($? < 3))
  # A job may run as another user. If it runs as root, it closes the cache again.
  chmod -R a+rwX "$GRADER_CACHE"
fi
