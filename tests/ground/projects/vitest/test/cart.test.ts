import { describe, expect, test } from "vitest";
import { add, convert, label, postage } from "../src/cart";

describe("cart", () => {
  describe("total", () => {
    test("adds", () => {
      expect(add(2, 3)).toBe(5);
    });

    test("adds nothing", () => {
      expect(add(2, 0)).toBe(2);
    });

    test.each([
      ["euro", 500],
      ["us dollar ($)", 550],
    ])("in %s", (currency, total) => {
      expect(convert(5, currency)).toBe(total);
    });
  });

  test(`it's "tea" > [a+b]`, () => {
    expect(label("green tea")).toBe("GREEN TEA");
  });

  test("has postage", () => {
    expect(postage()).toBeLessThan(10);
  });
});

describe("gift cart", () => {
  describe("total", () => {
    test("adds", () => {
      expect(add(0, 0)).toBe(0);
    });
  });
});
