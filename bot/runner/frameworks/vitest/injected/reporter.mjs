// vitest's command line takes no set-up file or sequencer, but a reporter sees its configuration.
import { fileURLToPath } from "node:url";
import door from "../../node/injected/plan.cjs";

class Sequencer {
  shard = (files) => files;
  sort = (files) => door.orderFiles(files, (file) => file.moduleId ?? file[1]);
}

export default class {
  onInit(vitest) {
    const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
    vitest.config.sequence.sequencer = Sequencer;
    for (const { config } of vitest.projects) {
      if (door.plan.shim) config.setupFiles.unshift(beside("./shim.mjs"));
      config.setupFiles.push(beside("./setup.mjs"));
    }
  }
}
