// Ports that the project binds by number. Undone, a port stands for a free one in this process.
function watchPorts() {
  const { Server, Socket } = require("node:net");
  const { listen } = Server.prototype;
  const free = new Map(); // by the port that each stands for
  const portOf = (first) => Number(typeof first === "object" ? first?.port : first) || 0;
  const moved = (first) => {
    const port = free.get(portOf(first));
    return typeof first === "object" ? { ...first, port } : port;
  };

  // At once, since a client may connect before the server says that it listens.
  function freePort() {
    const server = listen.call(new Server(), 0);
    const { port } = server.address();
    server.close();
    return port;
  }

  wrap(Server.prototype, "listen", (real, args) => {
    const port = portOf(args[0]);
    const site = port ? siteOf("port", String(port), { key: port }) : null;
    if (!note(site, { port })?.isUndone) return real(...args);
    free.set(port, freePort());
    return real(moved(args[0]), ...args.slice(1));
  });
  wrap(Server.prototype, "address", (real) => {
    const address = real();
    const fixed = [...free.keys()].find((port) => free.get(port) === address?.port);
    return fixed ? { ...address, port: fixed } : address;
  });
  wrap(Socket.prototype, "connect", (real, args) => {
    const given = Array.isArray(args[0]) ? args[0] : args; // as net.connect passes them
    if (free.has(portOf(given[0])) && THIS_MACHINE.test(hostOf(args))) given[0] = moved(given[0]);
    return real(...args);
  });
}
