total=$((4 * 2))
[ $total = 8 ] || { echo "error: the shelves hold $total, not 8"; exit 1; }
