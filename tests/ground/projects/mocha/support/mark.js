const { appendFileSync } = require("node:fs");
const { basename } = require("node:path");

exports.mochaHooks = {
  beforeEach() {
    const test = this.currentTest;
    appendFileSync(process.env.GROUND_MARKS, `${basename(test.file)} / ${test.fullTitle()}\n`);
  },
};
