// Sets up a built-in shim, with the hooks that the run's plan asks for.
// A watcher installs the shim itself, since some have to get beneath it.
function trace(kind, number) {
  const watchers = {
    shift: [watchShift],
    stall: [watchStall],
    load: [watchLoad, watchSleeps],
    zone: [watchZone],
    generator: [watchGenerator],
    network: [watchNetwork],
    resource: [watchPorts, watchPaths],
    work: [watchWork, watchSleeps],
  };
  for (const watch of watchers[orders.watch] ?? []) watch(() => install(kind, number), kind);
}
