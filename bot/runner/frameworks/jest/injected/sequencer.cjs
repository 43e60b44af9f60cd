// Picks and orders jest's files by the plan.
const { orderFiles } = require("../../node/injected/plan.cjs");

module.exports = class {
  sort(tests) {
    return orderFiles(tests, (test) => test.path);
  }

  cacheResults() {}
};
