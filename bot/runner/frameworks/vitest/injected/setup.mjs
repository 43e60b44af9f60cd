// Picks and orders the tests of each file by the plan, and turns retries off.
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, vi } from "vitest";

const load = createRequire(import.meta.url);
const { arrange, fileIdentity, plan } = load("../../node/injected/plan.cjs");
const state = plan.trace?.state && load("./state.cjs");
const NO_TIMEOUT = 0; // the project's limit is for its own hooks
const tree = {
  children: (task) => task.tasks,
  again: (test) => (test.repeats = (test.repeats ?? 0) + 1),
};

function withoutRetries(task) {
  Object.assign(task, { retry: 0, shuffle: false });
  task.tasks?.forEach(withoutRetries);
}

// Which argument is the file depends on vitest's version.
beforeAll(function () {
  const file = [...arguments].find((argument) => argument?.tasks);
  withoutRetries(file);
  arrange(file, fileIdentity(file.filepath), tree);
  state?.followTasks(file);
}, NO_TIMEOUT);

if (state) {
  state.beginFile(vi, globalThis, expect.getState().testPath);
  afterAll(() => state.endFile(), NO_TIMEOUT);
}
