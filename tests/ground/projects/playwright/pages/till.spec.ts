import { till } from "../src/shop";
import { expect, test } from "../support/marked";

test.describe("till", () => {
  test("can pay", async ({ page }) => {
    await page.setContent(till);
    await page.getByRole("button", { name: "Pay" }).click({ timeout: 3000 });
  });

  test("can pay later", () => {
    expect(till).toContain("button");
  });
});
