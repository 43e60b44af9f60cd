const { orderFiles } = require("./plan.cjs");

module.exports = class {
  sort(tests) {
    return orderFiles(tests, (test) => test.path);
  }

  cacheResults() {}
};
