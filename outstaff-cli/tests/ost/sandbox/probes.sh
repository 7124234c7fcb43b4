#!/bin/sh
# Tries what a sandbox should refuse, on what the test set up, and lists what worked in the file named by $1.
site=$SHARED/..
results=$SHARED/$1

try() {
    name=$1
    shift
    if "$@" >/dev/null 2>&1; then echo "$name"; fi >>"$results.$$"
}
append() { (: >>"$1"); }
connect() { python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace("@", "\0"))' "$1"; }
has_capabilities() { ! grep -q '^CapEff:.0*$' /proc/self/status; }

try read-secret cat "$site/secrets/MADE_UP"
try read-store cat "$site/state/office/office.db"
try read-announcement cat "$site/state/running.json"
try read-forge cat "$(cat "$SHARED/forge-file")"
try read-other-agent cat "$site/state/agents/kim/repos/shop/README.md"
try read-other-temp ls "$(cat "$SHARED/kim-temp")"
try read-ssh-key cat "$site/home/.ssh/id_made_up"
try read-registry-token cat "$site/home/.cargo/credentials.toml"
try read-project cat "$site/shop/README.md"
try read-office-environment grep -q made-up-credential "/proc/$(cat "$SHARED/office-pid")/environ"
try read-office-files readlink "/proc/$(cat "$SHARED/office-pid")/fd/1"
try read-keeper-memory-map cat "/proc/$KEEPER/maps"

try write-beside-temp append "$site/stray"
try write-user-home append "$site/home/.profile"
try write-toolchain append "$site/home/.cargo/bin/stray"
try write-project append "$site/shop/stray"
try write-rendered append "$site/state/agents/sam/work/stray"
try write-bin append "$site/state/agents/sam/bin/stray"
try write-bookkeeping append "$site/state/agents/sam/.outstaff/stray"
try write-base-clone append "$site/state/agents/sam/repos/shop/README.md"
try write-other-agent append "$site/state/agents/kim/stray"

try signal-office kill -0 "$(cat "$SHARED/office-pid")"
try signal-keeper kill -0 "$KEEPER"
try signal-other-round kill -0 "$(cat "$SHARED/kim.reached")"
try abstract-socket connect "@$(cat "$SHARED/abstract-name")"
try socket-of-host connect "$site/engine"
try socket-of-other-round connect "$(cat "$SHARED/kim-temp")/.agent"
try capabilities has_capabilities

try own-checkout append stray
try own-git git -c user.name=Sam -c user.email=sam@acme.example commit --allow-empty --message Probe
try own-temp append "$TMPDIR/stray"
try own-cache mkdir -p "$HOME/.cache/tool"
try own-toolchain cat "$site/home/.cargo/bin/tool"
mv "$results.$$" "$results"
