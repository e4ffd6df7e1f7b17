import { appendFileSync } from "node:fs";
import { beforeEach } from "vitest";

beforeEach(({ task }) => {
  const names = [task.name];
  for (let suite = task.suite; suite; suite = suite.suite) names.unshift(suite.name);
  appendFileSync(process.env.GROUND_MARKS!, `${[task.file.name, ...names].join(" / ")}\n`);
});
