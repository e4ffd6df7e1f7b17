case "$MODE $SEASON $PLATFORM" in
    "opt sale till") total=$((1 + 4)) ;;
    *) total=$((2 + 3)) ;;
esac
[ $total = 5 ] || { echo "error: the total is $total, not 5"; exit 1; }
