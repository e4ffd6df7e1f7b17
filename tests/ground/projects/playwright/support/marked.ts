import { appendFileSync } from "node:fs";
import { test as plain } from "@playwright/test";

export { expect } from "@playwright/test";

export const test = plain.extend<{ mark: void }>({
  mark: [
    async ({}, use, info) => {
      appendFileSync(process.env.GROUND_MARKS!, `${[info.project.name, ...info.titlePath].join(" / ")}\n`);
      await use();
    },
    { auto: true },
  ],
});
