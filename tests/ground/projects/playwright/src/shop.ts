const rates: Record<string, number> = { euro: 100, "us dollar ($)": 110 };

export const till = "<button>Pay</button>";

export function add(price: number, more: number) {
  return price + more;
}

export function convert(price: number, currency: string) {
  return price * rates[currency];
}

export function columns(width: number) {
  return Math.max(1, Math.floor(width / 400));
}

export function isReady(attempt: number) {
  return attempt >= 0;
}

export async function reserve() {
  return "reserved";
}
