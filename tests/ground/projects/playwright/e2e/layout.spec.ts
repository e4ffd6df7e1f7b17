import { columns } from "../src/shop";
import { expect, test } from "../support/marked";

test("has a column", ({ viewport }) => {
  expect(columns(viewport!.width)).toBeGreaterThan(0);
});
