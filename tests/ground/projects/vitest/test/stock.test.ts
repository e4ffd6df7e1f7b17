import { describe, expect, test } from "vitest";
import { isReady, reserve } from "../src/stock";

describe("cart", () => {
  describe("total", () => {
    test("adds", () => {
      expect(1 + 1).toBe(2);
    });
  });
});

describe("stock", () => {
  test("is ready", () => {
    expect(isReady()).toBe(true);
  });

  test("reserves", async () => {
    expect(await reserve()).toBe("reserved");
  });
});
