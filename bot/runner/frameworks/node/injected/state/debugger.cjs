// V8's debugger, from inside the thread that it debugs, where every answer comes at once.
'use strict';

const { Session } = require('node:inspector');

const BRIDGE = '__flakewardenBridge';
const objectGroup = 'flakewarden';

const session = new Session();
session.connect();
// Carries values between this code and the debugger, which knows them only by ids.
const bridge = { value: undefined };
let bridgeId;
let contextId;

// Gives undefined for what V8 refuses, such as a second breakpoint at one place.
function ask(method, params) {
  let answer;
  session.post(method, params, (_, result) => (answer = result));
  return answer;
}

const evaluate = (expression, replMode = false) =>
  ask('Runtime.evaluate', { expression, contextId, replMode, silent: true }) ?? {};

// An id holds in one context only, and jest makes a context for each file.
function enterContext(global) {
  Object.defineProperty(global, BRIDGE, { value: bridge, configurable: true });
  const contexts = [];
  const note = ({ params }) => contexts.unshift(params.context.id);
  session.on('Runtime.executionContextCreated', note);
  ask('Runtime.enable');
  ask('Runtime.disable');
  session.off('Runtime.executionContextCreated', note);
  bridge.value = global;
  const expression = `${BRIDGE}.value === globalThis && ${BRIDGE}`;
  for (contextId of contexts) {
    const { result, exceptionDetails } = evaluate(expression);
    bridgeId = exceptionDetails ? undefined : result?.objectId;
    if (bridgeId) return;
  }
}

const onBridge = (functionDeclaration, ...given) =>
  ask('Runtime.callFunctionOn', {
    objectId: bridgeId,
    functionDeclaration,
    arguments: given,
    objectGroup,
    silent: true,
  })?.result ?? {};

const asArgument = ({ objectId, value, unserializableValue }) => ({
  objectId,
  value,
  unserializableValue,
});

function remote(value) {
  bridge.value = value;
  return asArgument(onBridge('function () { return this.value; }'));
}

function local(described) {
  bridge.value = undefined;
  onBridge('function (value) { this.value = value; }', asArgument(described));
  return bridge.value;
}

const inside = (value) =>
  ask('Runtime.getProperties', { objectId: remote(value).objectId, ownProperties: true }) ?? {};
const slot = ({ internalProperties }, name) =>
  internalProperties?.find((one) => one.name === `[[${name}]]`)?.value;

// Where a function is written, and a way to get copies of the scopes around it, innermost first.
function closureOf(fn) {
  const found = inside(fn);
  const scopes = () => {
    const listed = slot(found, 'Scopes');
    return listed ? Array.from(local(listed), (scope) => scope.object).slice(0, -1) : [];
  };
  return { location: slot(found, 'FunctionLocation')?.value, scopes };
}

const targetOf = (proxy) => local(slot(inside(proxy), 'Target') ?? {});

function privateFields(object) {
  const fields = (inside(object).privateProperties ?? []).filter((field) => field.value);
  return new Map(fields.map((field) => [field.name, local(field.value)]));
}

// Only a debugger's console may name a private field outside its class.
function setPrivateField(object, name, value) {
  bridge.value = [object, value];
  evaluate(`${BRIDGE}.value[0].${name} = ${BRIDGE}.value[1]`, true);
}

function functionsIn(global) {
  const prototypeObjectId = remote(global.Function.prototype).objectId;
  const found = ask('Runtime.queryObjects', { prototypeObjectId, objectGroup });
  return found ? Array.from(local(found.objects)).filter((one) => typeof one === 'function') : [];
}

// V8 sets a variable only in a paused call. Any code that could read this one is in one of the
// `readers`, so it is set as the first of them starts.
let waiting = [];
function setVariable(readers, name, from, to) {
  waiting.push({ name, from, to });
  for (const fn of readers) {
    ask('Debugger.setBreakpointOnFunctionCall', { objectId: remote(fn).objectId });
  }
}

session.on('Debugger.paused', ({ params }) => {
  const [{ callFrameId, scopeChain }] = params.callFrames;
  const scopes = scopeChain.slice(0, -1).map((scope) => ({ ...local(scope.object) }));
  waiting = waiting.filter(({ name, from, to }) => {
    const holds = (scope, at) => at > 0 && name in scope && Object.is(scope[name], from);
    const scopeNumber = scopes.findIndex(holds);
    if (scopeNumber < 0) return true;
    const newValue = remote(to);
    ask('Debugger.setVariableValue', { callFrameId, scopeNumber, variableName: name, newValue });
    scopes[scopeNumber][name] = to;
    return false;
  });
  if (!waiting.length) ask('Debugger.setBreakpointsActive', { active: Boolean(bridge.tick) });
});

const release = () => ask('Runtime.releaseObjectGroup', { objectGroup });

module.exports = {
  BRIDGE,
  ask,
  bridge,
  closureOf,
  enterContext,
  functionsIn,
  privateFields,
  release,
  session,
  setPrivateField,
  setVariable,
  targetOf,
};
