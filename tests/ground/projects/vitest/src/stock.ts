let calls = 0;

export async function reserve() {
  return "reserved";
}

export function isReady() {
  calls += 1;
  return calls > 0;
}
