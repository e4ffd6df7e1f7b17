const assert = require("node:assert/strict");
const { add, convert, label, postage } = require("../src/cart");

describe("cart", () => {
  describe("total", () => {
    it("adds", () => {
      assert.equal(add(2, 3), 5);
    });

    it("adds nothing", () => {
      assert.equal(add(2, 0), 2);
    });

    for (const [currency, total] of [
      ["euro", 500],
      ["us dollar ($)", 550],
    ]) {
      it(`in ${currency}`, () => {
        assert.equal(convert(5, currency), total);
      });
    }
  });

  it(`it's "tea" w/ [a+b]`, () => {
    assert.equal(label("green tea"), "GREEN TEA");
  });

  it("has postage", () => {
    assert.ok(postage() < 10, "the postage is too dear");
  });
});

describe("gift cart", () => {
  describe("total", () => {
    it("adds", () => {
      assert.equal(add(0, 0), 0);
    });
  });
});
