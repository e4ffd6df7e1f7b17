import { add, convert } from "../src/shop";
import { expect, test } from "../support/marked";

test.describe("cart", () => {
  test.describe("total", () => {
    test("adds", () => {
      expect(add(2, 3)).toBe(5);
    });

    test("adds nothing", () => {
      expect(add(2, 0)).toBe(2);
    });

    for (const [currency, total] of Object.entries({ euro: 500, "us dollar ($)": 550 })) {
      test(`in ${currency}`, () => {
        expect(convert(5, currency)).toBe(total);
      });
    }
  });
});
