// Tells at which of the project's lines a call came in, and answers the plan with those lines.
// The files of this folder are joined to the end of ../builtin.cjs, and all share their names.
// checks/diagnosis/tracing/entry_answer.py has the terms.
const MOST_SITES = 500;
const MOST_FRAMES = 20;
const LOADER = /^node:internal\/modules|jest-runtime|@jest\/transform|vite-node|module-(runner|evaluator)/;

const orders = plan.trace.entries;
const undone = new Set(orders.undo);
const sites = new Map();
const mapped = new Map();
// Jest gives its sandbox a copy of `process`, and may keep its source maps outside.
const [realProcess, RealError] = require("node:vm").runInThisContext("[process, Error]");
const answerer = `entry-${realProcess.pid}.${require("node:worker_threads").threadId}`;
const { writeFileSync } = fs;
let notes = 0;
let isBusy = false; // reading a source map, or answering, is none of the project's doing

function busily(work) {
  const was = isBusy;
  isBusy = true;
  try {
    return work();
  } finally {
    isBusy = was;
  }
}

const fileOf = (frame) => frame.getFileName() ?? "";
const isOwnFrame = (frame) => inProject({ file: fileOf(frame) });

// The running frames but ours, innermost first, if the project's are among them.
function projectsCall() {
  if (isBusy) return null;
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 60 });
  const all = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  if (!Array.isArray(all) || !all.some(isOwnFrame)) return null;
  const frames = all.filter((frame) => fileOf(frame) && fileOf(frame) !== __filename);
  const beneath = frames.slice(0, frames.findIndex(isOwnFrame));
  return beneath.some((frame) => LOADER.test(fileOf(frame))) ? null : { frames, beneath };
}

// Where a frame is in the source, by the map that the runner uses for its own stacks.
function inSource(frame) {
  const [file, line, column] = [fileOf(frame), frame.getLineNumber(), frame.getColumnNumber()];
  const format = Error.prepareStackTrace ?? RealError.prepareStackTrace;
  if (format) {
    const text = String(format(new Error(), [frame]));
    const found = /:(\d+):\d+\)?\s*$/.exec(text);
    const start = text.lastIndexOf(plan.worktree);
    if (found && start >= 0) return [text.slice(start, found.index), Number(found[1])];
  }
  const entry = require("node:module").findSourceMap?.(file)?.findEntry(line - 1, column - 1);
  return entry?.originalSource ? [entry.originalSource, entry.originalLine + 1] : [file, line];
}

function described(frame) {
  const key = `${fileOf(frame)}:${frame.getLineNumber()}:${frame.getColumnNumber()}`;
  if (!mapped.has(key)) {
    const [path, line] = busily(() => inSource(frame));
    const file = path.slice(path.indexOf(plan.worktree) + plan.worktree.length + 1);
    const name = frame.getFunctionName() ?? "";
    const isUrl = fileOf(frame).startsWith("file:") && /%[0-9A-F]{2}/.test(file);
    mapped.set(key, { file: isUrl ? decodeURI(file) : file, line, function: name });
  }
  return mapped.get(key);
}

// What the project called, where that was a library or Node and not one of our hooks.
function called(beneath) {
  const frame = beneath.at(-1);
  const file = frame ? fileOf(frame) : "";
  const name = frame?.getFunctionName()?.split(".").at(-1);
  if (file.startsWith("node:internal")) return name ? { name: `${name}()` } : {};
  const library = /^node:(.*)|.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.slice(1).join("");
  if (!library || RUNNER.test(`node_modules/${library}/`)) return {};
  return { name: name && name !== library ? `${library}.${name}()` : `${library}()`, library };
}

// The site of a call, if the project made it. Without a key, it is told from others by its
// innermost line, or by all of its lines. `trim` may leave out frames of the stack.
function siteOf(kind, label, { key, wholeStack, trim, call = projectsCall() } = {}) {
  if (!call) return null;
  const own = call.frames.filter(isOwnFrame).slice(0, MOST_FRAMES);
  const lines = (wholeStack ? own : own.slice(0, 1)).map(described);
  const id = `${kind} ${key ?? lines.map(({ file, line }) => `${file}:${line}`).join(" ")}`;
  if (!sites.has(id) && (sites.size < MOST_SITES || undone.has(id))) {
    const { name = label, library } = called(call.beneath);
    const isLoading = call.frames.some((frame) => LOADER.test(fileOf(frame)));
    const told = { id, kind, name: key ? label : name, in_test: !isLoading };
    Object.assign(told, { stack: own.map(described), clues: library ? { through: library } : {} });
    trim?.(told);
    told.stack.reverse();
    sites.set(id, { told, isUndone: undone.has(id) });
  }
  return sites.get(id);
}

// Answers at once, since the runner may end its worker with no warning.
function note(site, clues, facts) {
  if (!site || (site.key && !facts)) return site;
  site.key ??= `${answerer}-${String(notes++).padStart(4, "0")}`;
  Object.assign(site.told, facts, { clues: { ...clues, ...site.told.clues } });
  const answer = JSON.stringify({ [site.key]: site.told });
  busily(() => writeFileSync(`${plan.output}/traced-${site.key}.json`, answer));
  return site;
}
