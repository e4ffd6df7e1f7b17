import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  workers: 1,
  projects: [
    { name: "desktop", use: { viewport: { width: 1200, height: 800 } } },
    { name: "small phone", testMatch: "layout.spec.ts", use: { viewport: { width: 320, height: 600 } } },
  ],
});
