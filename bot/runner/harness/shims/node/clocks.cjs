// Lines that read a clock. Undone, a line reads one that the run's condition has left alone.
const steadyNow = performance.now.bind(performance);

// Has each reading that the project asks for go through `change`, which gives the ms to add to it.
function changeClocks(change, steadyToo) {
  function changed(label, read, add = (reading, ms) => reading + ms) {
    if (!askers().length) return read();
    const before = steadyNow();
    const reading = read();
    return add(reading, change(siteOf("clock", label), steadyNow() - before));
  }
  const now = Date.now;
  const wall = (label) => Math.round(changed(label, now));
  replaceWallClock(() => wall("new Date()"));
  Date.now = () => wall("Date.now()");
  if (!steadyToo) return;
  wrap(performance, "now", (real) => changed("performance.now()", real));
  wrap(process.hrtime, "bigint", (real) =>
    changed("process.hrtime.bigint()", real, (reading, ms) => reading + BigInt(Math.round(ms * 1e6))),
  );
}

// An undone line reads the clock of the lead's control.
function watchShift(installShim, kind) {
  const ahead = new Date(...INSTANTS.midweek) - new Date(...INSTANTS[kind]);
  installShim();
  changeClocks((site) => (note(site)?.isUndone ? ahead : 0), false);
}

// An undone line reads a clock that stood still with the process.
function watchStall(installShim) {
  let lost = 0;
  installShim();
  changeClocks((site, taken) => {
    if (lost) return note(site)?.isUndone ? -lost : 0;
    if (taken >= PAUSE - 1) {
      lost = taken;
      note(site, {}, { is_stalled: true });
    }
    return 0;
  }, true);
}

// An undone line reads a clock that runs only while the process does.
function watchLoad() {
  function idle() {
    const { user, system } = realProcess.cpuUsage();
    return steadyNow() - (user + system) / 1000;
  }
  const start = idle();
  changeClocks((site) => (note(site)?.isUndone ? start - idle() : 0), true);
}
