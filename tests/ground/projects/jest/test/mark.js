const { appendFileSync } = require("node:fs");
const { relative } = require("node:path");

beforeEach(() => {
  const { testPath, currentTestName } = expect.getState();
  appendFileSync(process.env.GROUND_MARKS, `${relative(__dirname, testPath)} / ${currentTestName}\n`);
});
