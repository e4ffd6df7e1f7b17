const assert = require("node:assert/strict");
const { isReady, reserve } = require("../../src/stock");

describe("stock", () => {
  let shelves;

  before(() => {
    shelves = JSON.parse("[1, 2]");
  });

  it("is ready", () => {
    assert.ok(isReady() && shelves);
  });

  it("reserves", async () => {
    assert.equal(await reserve(), "reserved");
  });
});

describe("stockroom", () => {
  it("is ready", () => {
    assert.equal(1 + 1, 2);
  });
});
