export function total(prices: number[]): number {
  if (prices.some((price) => price < 0)) throw new RangeError("a price is out of range");
  return prices.reduce((sum, price) => sum + price, 0);
}
