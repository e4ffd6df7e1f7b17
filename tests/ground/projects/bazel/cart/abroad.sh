case "$CURRENCY" in
    usd) postage=$((3 + 4)) ;;
    *) postage=7 ;;
esac
[ $postage = 7 ] || { echo "error: the postage is $postage, not 7"; exit 1; }
