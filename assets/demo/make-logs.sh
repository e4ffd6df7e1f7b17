#!/usr/bin/env bash
# Remakes runs/ by building src/ with gcc and clang, and wrapping their output as GitHub Actions would.
# Run 2 has a flaky test, run 3 is the same commit again, and run 4 adds a line that only gcc rejects.
set -euo pipefail
demo=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C.UTF-8 GIT_AUTHOR_NAME=demo GIT_AUTHOR_EMAIL=demo@example.com
export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL

stamp() {
    while IFS= read -r line; do printf '%s %s\n' "$(date -u +%Y-%m-%dT%H:%M:%S.%7NZ)" "$line"; done
}

step() {
    printf '##[group]Run %s\n\033[36;1m%s\033[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n' "$*" "$*"
    "$@" 2>&1 || { echo "##[error]Process completed with exit code $?."; return 1; }
}

job() {
    printf "Current runner version: 'demo'\nPrepare workflow directory\nComplete job name: build (%s, %s)\n" "$1" "$2"
    git clean -qfx
    echo "[command]git log -1 --format=%H"
    git log -1 --format=%H
    if step "$1" -dumpversion && step make -k "CC=$1" "PROFILE=$2"; then SEED=$3 step make test || true; fi
    echo "Cleaning up orphan processes"
}

# The arguments are the run's number and the seed that the clang release job draws.
run() {
    mkdir -p "$demo/runs/run-$1"
    local number=0 compiler profile seed
    for compiler in gcc clang; do
        for profile in debug release; do
            seed=$([ "$compiler $profile" = "clang release" ] && echo "$2" || echo "$1")
            job "$compiler" "$profile" "$seed" | stamp >"$demo/runs/run-$1/${number}_build ($compiler, $profile).txt"
            number=$((number + 1))
        done
    done
}

rm -rf "$demo/runs"
cp "$demo"/src/* "$work"
cd "$work"
git init -q
sed -i '/length < 0/d' checks.h
git add . && git commit -qm "Add the ring"
run 1 3
git commit -q --allow-empty -m "Prepare a release"
run 2 8
run 3 5
cp "$demo/src/checks.h" . && git commit -qam "Guard against a bad length"
run 4 6
