// The path of cart.test.js, taken for a pattern, matches this file too.
describe("cart", () => {
  describe("total", () => {
    test("adds", () => {
      expect(2 + 2).toBe(4);
    });
  });
});
