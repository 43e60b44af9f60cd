// Wraps jest-circus: a shim must load inside jest's sandbox, and retries are set in there.
const { createRequire } = require("node:module");
const { plan, arrange, fileIdentity } = require("../../node/injected/plan.cjs");

const circus = ["jest-config", "jest-circus/runner"].reduce(
  (from, name) => createRequire(from).resolve(name),
  require.main.filename,
);
const tree = {
  children: (node) => node.children,
  again: (test, siblings) =>
    siblings.splice(siblings.indexOf(test) + 1, 0, { ...test, errors: [], retryReasons: [] }),
};

module.exports = (globalConfig, config, environment, runtime, testPath, ...rest) => {
  const handle = environment.handleTestEvent?.bind(environment);
  const trace = plan.trace?.state && require("./state.cjs")(environment, runtime, testPath);
  environment.handleTestEvent = (event, state) => {
    if (event.name === "run_start") {
      environment.global[Symbol.for("RETRY_TIMES")] = 0;
      arrange(state.rootDescribeBlock, fileIdentity(testPath), tree);
    }
    trace?.(event);
    return handle?.(event, state);
  };
  const setupFilesAfterEnv = [...(plan.shim ? [plan.shim] : []), ...config.setupFilesAfterEnv];
  const run = require(circus);
  const own = { ...config, setupFilesAfterEnv };
  return (run.default ?? run)(globalConfig, own, environment, runtime, testPath, ...rest);
};
