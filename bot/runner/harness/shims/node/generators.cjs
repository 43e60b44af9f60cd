// Lines that call Math.random. Undone, a line draws what the passing seed gives it.
// Every draw is made from both seeds, so undoing one line changes no other line's draws.
function watchGenerator(installShim) {
  const plain = Math.random;
  seed(orders.seed);
  const passing = Math.random;
  Math.random = plain;
  installShim();
  wrap(Math, "random", (real) => {
    const [own, other] = [real(), passing()];
    const site = askers().length ? siteOf("generator", "Math.random()") : null;
    return note(site, { module: "Math" })?.isUndone ? other : own;
  });
}
