// As a set-up file: preloaded, a shim that fixes Math.random would hang vitest's own messaging.
import { createRequire } from "node:module";

const load = createRequire(import.meta.url);
const { shim } = load("../../node/injected/plan.cjs").plan;
if (shim.endsWith(".mjs")) await import(shim);
else load(shim);
