// Picks and orders the tests of each file by the plan, and turns retries off.
import { createRequire } from "node:module";
import { beforeAll } from "vitest";

const { arrange, fileIdentity } = createRequire(import.meta.url)("../../node/injected/plan.cjs");
const tree = {
  children: (task) => task.tasks,
  again: (test) => (test.repeats = 2 * (test.repeats ?? 0) + 1),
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
});
