# Installs $NPM_PACKAGES with the command in the arguments. pnpm goes to a folder of its own, which ground.toml puts on
# the PATH: with node_modules/.bin there, a command that has lost its launcher would still work.
set -e
folder="$GROUND_CACHE/pnpm"
for package in $NPM_PACKAGES; do
  case $package in
  pnpm@*) pnpm=$package ;;
  *) set -- "$@" "$package" ;;
  esac
done
mkdir -p "$folder"
(
  flock 9
  if [ "pnpm@$("$folder/bin/pnpm" --version 2>/dev/null)" != "$pnpm" ]; then
    npm install --global --prefix "$folder" --allow-scripts=pnpm "$pnpm"
  fi
) 9>"$folder.lock"
"$@"
