set -x
status=0
uv run --directory api pytest || status=1
uv run --directory web pytest || status=1
exit $status
