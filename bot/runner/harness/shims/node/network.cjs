// Lines whose connection the shim refuses. Undone, one to this machine is let through.
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|::1?)$/;

// Clients connect some turns after the project's call, so each turn is given the call behind it.
function followCalls() {
  const { createHook, executionAsyncResource } = require("node:async_hooks");
  const behind = new WeakMap();
  function current() {
    const call = projectsCall();
    // A frame that only awaits tells less than the call that began the work.
    const isRunning = call?.frames.some((frame) => isOwnFrame(frame) && !frame.isAsync());
    return isRunning ? call : (behind.get(executionAsyncResource()) ?? call);
  }
  createHook({ init: (id, type, trigger, resource) => behind.set(resource, current()) }).enable();
  return current;
}

function hostOf(args) {
  const [first, second] = args.flat();
  const host = typeof first === "object" ? first.host : second;
  return typeof host === "string" ? host : "localhost";
}

function watchNetwork(installShim) {
  const { prototype } = require("node:net").Socket;
  const { connect } = prototype;
  const allowed = new WeakSet();
  const currentCall = followCalls();
  wrap(prototype, "connect", (real, args, socket) => (allowed.add(socket), real(...args)));
  installShim();
  wrap(prototype, "connect", (shimmed, args, socket) => {
    const host = hostOf(args);
    const isLocal = THIS_MACHINE.test(host);
    const site = siteOf("network", "socket.connect()", { call: currentCall() });
    if (site?.isUndone && isLocal) return connect.apply(socket, args);
    const result = shimmed(...args);
    if (site && !allowed.has(socket)) {
      note(site, { host }, { is_local: isLocal });
      wrap(socket, "destroy", (real, [error, ...rest]) => {
        if (error?.message?.startsWith("Flakewarden blocked") && !error.message.endsWith("]")) {
          const message = `${error.message} [${site.told.id}]`;
          Object.assign(error, { stack: error.stack.replace(error.message, () => message), message });
        }
        return real(error, ...rest);
      });
    }
    return result;
  });
}
