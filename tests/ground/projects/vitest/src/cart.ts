const rates: Record<string, number> = { euro: 100, "us dollar ($)": 110 };

export function add(price: number, more: number) {
  return price + more;
}

export function convert(price: number, currency: string) {
  return price * rates[currency];
}

export function label(item: string) {
  if (item.length > 20) throw new RangeError("the label is too long");
  return item.toUpperCase();
}

export function postage() {
  return process.env.SHOP_REGION === "abroad" ? 9 : 4;
}
