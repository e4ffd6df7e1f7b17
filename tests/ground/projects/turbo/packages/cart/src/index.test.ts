import { appendFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { total } from "./index";

beforeEach(({ task }) => appendFileSync(process.env.GROUND_MARKS!, `cart / ${task.name}\n`));

describe("total", () => {
  test("adds", () => {
    expect(total([2, 3])).toBe(5);
  });

  test("adds nothing", () => {
    expect(total([])).toBe(0);
  });
});
