const shelf: number = 100;

export function total(counts: number[]): number {
  if (counts.some((count) => count > shelf)) throw new RangeError("a count is out of range");
  return counts.reduce((sum, count) => sum + count, 0);
}
