// The project's code as V8 runs it, and the way back to its lines as they were written.
'use strict';

const { existsSync, readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { isAbsolute, relative, sep } = require('node:path');
const { fileURLToPath } = require('node:url');
const { plan } = require('../plan.cjs');
const { ask, session } = require('./debugger.cjs');

const { parse } = JSON;
const byId = new Map();
const byFile = new Map();

// From the repository's root, if it is the project's own.
function fileOf(url) {
  const path = url?.startsWith('file:') ? fileURLToPath(url) : (url ?? '').replace(/\?.*/, '');
  const parts = isAbsolute(path) ? relative(plan.worktree, path).split(sep) : ['..'];
  return parts[0] === '..' || parts.includes('node_modules') ? undefined : parts.join('/');
}

class Script {
  #mapUrl;
  #map;
  #text;
  #written;

  constructor({ scriptId, sourceMapURL }, file) {
    this.id = scriptId;
    this.file = file;
    this.#mapUrl = sourceMapURL ?? '';
  }

  get text() {
    this.#text ??= ask('Debugger.getScriptSource', { scriptId: this.id })?.scriptSource ?? '';
    return this.#text;
  }

  // Lines and columns count from 0.
  origin(line, column) {
    const [, encoded] = this.#mapUrl.split(';base64,');
    if (!encoded) return { line, column };
    this.#map ??= new SourceMap(parse(Buffer.from(encoded, 'base64').toString()));
    const { originalLine = line, originalColumn = column } = this.#map.findEntry(line, column);
    return { line: originalLine, column: originalColumn };
  }

  get #lines() {
    this.#written ??= readFileSync(`${plan.worktree}/${this.file}`, 'utf8').split('\n');
    return this.#written;
  }

  // Whether the source has this name, or only what was compiled from it.
  mentions(name) {
    return this.#lines.some((line) => line.includes(name));
  }

  // What the source calls an import that was compiled to `alias.key`, if it uses it.
  spelling(alias, key) {
    const at = this.text.search(
      new RegExp(`(?<![\\w$])${`${alias}\\.${key}`.replaceAll('$', '\\$')}\\b`),
    );
    if (at < 0) return undefined;
    const before = this.text.slice(0, at).split('\n');
    const { line, column } = this.origin(before.length - 1, before.at(-1).length);
    const [, first, second] =
      /^([\w$]+)(?:\.([\w$]+))?/.exec(this.#lines[line]?.slice(column) ?? '') ?? [];
    return first !== key && second === key ? `${first}.${key}` : first;
  }
}

function watchScripts(onScript) {
  session.on('Debugger.scriptParsed', ({ params }) => {
    const file = fileOf(params.url);
    if (!file || !existsSync(`${plan.worktree}/${file}`)) return;
    const script = new Script(params, file);
    byId.set(script.id, script);
    byFile.set(file, script);
    onScript(script);
  });
  ask('Debugger.enable');
}

// The project's calls that are under way, outermost first. Their lines are looked up later.
function callsNow() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, calls) => calls, stackTraceLimit: 60 });
  const { stack } = new Error();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const scriptOf = (call) => byFile.get(fileOf(call.getFileName()));
  const calls = Array.isArray(stack) ? stack.map((call) => ({ call, script: scriptOf(call) })) : [];
  return calls.filter(({ script }) => script).reverse();
}

const framesOf = (calls) =>
  calls.map(({ call, script }) => ({
    file: script.file,
    line: script.origin(call.getLineNumber() - 1, call.getColumnNumber() - 1).line + 1,
    function: call.getFunctionName() ?? '',
  }));

module.exports = { byId, callsNow, framesOf, watchScripts };
