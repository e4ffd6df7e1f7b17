#!/usr/bin/env bash
# Remakes runs/ and history/ by building src/ with gcc and clang, and wrapping their output as GitHub Actions would.
# In runs/, run 2 has a flaky test, run 3 is the same commit again, and run 4 adds a line that only gcc rejects.
# history/ has the same two faults over 40 commits, a header that was broken for three, and a machine whose disk fills.
set -euo pipefail
demo=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C.UTF-8 GIT_AUTHOR_NAME=demo GIT_AUTHOR_EMAIL=demo@example.com
export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL

stamp() {
    while IFS= read -r line; do printf '%s %s\n' "$(date -u +%Y-%m-%dT%H:%M:%S.%7NZ)" "$line"; done
}

# Stamps each line by a made-up clock, from the second that is the argument, so that jobs take as long as a CI's do.
stamp_from() {
    local now=$1
    while IFS= read -r line; do
        now=$((now + ${#line} % 13))
        TZ=UTC printf '%(%Y-%m-%dT%H:%M:%S)T.0000000Z %s\n' "$now" "$line"
    done
}

step() {
    printf '##[group]Run %s\n\033[36;1m%s\033[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n' "$*" "$*"
    "$@" 2>&1 || { echo "##[error]Process completed with exit code $?."; return 1; }
}

# The arguments are the compiler, the profile and the test's seed; for history/, also the machine and its disk's state.
job() {
    echo "Current runner version: 'demo'"
    [ $# -lt 4 ] || echo "Runner name: '$4'"
    printf "Prepare workflow directory\nComplete job name: build (%s, %s)\n" "$1" "$2"
    git clean -qfxd
    echo "[command]git log -1 --format=%H"
    git log -1 --format=%H
    mkdir cache
    [ "${5-}" != full ] || ln -s /dev/full cache/ring_test
    if step "$1" -dumpversion && step make -k "CC=$1" "PROFILE=$2" && { [ $# -lt 4 ] || step cp ring_test cache/; }; then
        SEED=$3 step make test || true
    fi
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

# The argument is the run's number. Each job draws its machine, its disk's state and its seed.
run_of_history() {
    mkdir -p "$demo/history/run-$1"
    local number=0 compiler profile draw machine disk
    for compiler in gcc clang; do
        for profile in debug release; do
            draw=$((16#$(echo "$1 $compiler $profile" | sha1sum | head -c 7)))
            machine=worker-$((1 + draw % 5))
            disk=$([ $machine = worker-3 ] && ((draw / 5 % 4)) && echo full || echo free)
            job "$compiler" "$profile" $((draw / 20)) $machine "$disk" |
                stamp_from $((1772355600 + $1 * 21600)) >"$demo/history/run-$1/${number}_build ($compiler, $profile).txt"
            number=$((number + 1))
        done
    done
}

rm -rf "$demo/runs" "$demo/history"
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

git revert --no-edit HEAD >/dev/null
for number in $(seq 40); do
    case $number in
    12) sed -i 's/size_t head;/size_t first;/' ring.h ;;
    15) cp "$demo/src/ring.h" . ;;
    37) cp "$demo/src/checks.h" . ;;
    esac
    git commit -qa --allow-empty -m "Change $number"
    run_of_history "$number"
done
