// Lines that turn an instant into local time, or back. Undone, a line does so in the usual zone.
const LOCAL = /^([gs]et(?!UTC|Time$|Milli|Seconds).*|to(Date|Time|Locale.*)?String)$/;

function watchZone() {
  const { env } = realProcess;
  const odd = env.TZ;
  function inItsZone(label, work) {
    // A test that sets a zone of its own keeps it.
    if (env.TZ !== odd || !note(siteOf("clock", label))?.isUndone) return work();
    env.TZ = orders.zone;
    try {
      return busily(work);
    } finally {
      if (odd === undefined) delete env.TZ;
      else env.TZ = odd;
    }
  }
  const hook = (owner, name, label) =>
    wrap(owner, name, (real, args) => inItsZone(label, () => real(...args)));
  const making = (real, label, isLocal) =>
    new Proxy(real, {
      construct(_, args, made) {
        const make = () => Reflect.construct(real, args, made);
        return isLocal(args) ? inItsZone(label, make) : make();
      },
      apply: (_, self, args) => inItsZone(label, () => real.apply(self, args)),
    });

  for (const name of Object.getOwnPropertyNames(Date.prototype)) {
    if (LOCAL.test(name)) hook(Date.prototype, name, `date.${name}()`);
  }
  hook(Date, "parse", "Date.parse()");
  const isWritten = (args) => args.length > 1 || typeof args[0] === "string";
  globalThis.Date = Date.prototype.constructor = making(Date, "new Date()", isWritten);
  Intl.DateTimeFormat = making(Intl.DateTimeFormat, "Intl.DateTimeFormat()", () => true);
}
