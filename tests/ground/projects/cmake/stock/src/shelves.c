int refill(int count) {
    return count + 12;
}
