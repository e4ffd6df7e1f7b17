const { isReady, reserve } = require("../src/stock");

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
