export function isFree(price) {
  return price === 0;
}

export function withTax(price) {
  return price * 1.2;
}
