// vitest's command line takes no set-up file or sequencer, but a reporter sees its configuration.
import { fileURLToPath } from "node:url";
import steering from "../../node/injected/plan.cjs";

class Sequencer {
  shard = (files) => files;
  sort = (files) => steering.orderFiles(files, (file) => file.moduleId ?? file[1]);
}

export default class {
  onInit(vitest) {
    const beside = (name) => fileURLToPath(new URL(name, import.meta.url)).replaceAll("\\", "/");
    vitest.config.sequence.sequencer = Sequencer;
    for (const project of vitest.projects) {
      const { config } = project;
      // For a DOM environment, Vite serves no other file from outside the project.
      (project.vite ?? project.server).config.server.fs.allow.push(beside("../.."));
      if (steering.plan.shim) config.setupFiles.unshift(beside("./shim.mjs"));
      config.setupFiles.push(beside("./setup.mjs"));
    }
  }
}
