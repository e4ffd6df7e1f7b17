import { isReady, reserve } from "../src/shop";
import { expect, test } from "../support/marked";

test("is ready", ({}, info) => {
  expect(isReady(info.retry)).toBe(true);
});

test("reserves", async () => {
  expect(await reserve()).toBe("reserved");
});
