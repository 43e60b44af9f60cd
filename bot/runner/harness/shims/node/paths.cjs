// Paths that the project writes. Undone, a path stands for one that only this process has.
const READS = "access createReadStream exists lstat opendir readFile readdir readlink stat watch";
const WRITES = "appendFile chmod createWriteStream mkdir rm rmdir truncate unlink utimes writeFile";

function watchPaths() {
  const { basename, resolve } = require("node:path");
  const { cpSync, existsSync, mkdirSync } = fs;
  // A path goes by one name in every run, though each run has these folders to itself.
  const folders = { $TMPDIR: realProcess.env.TMPDIR, $HOME: realProcess.env.HOME, ".": plan.worktree };
  const moved = orders.undo.filter((id) => id.startsWith("path ")).map((id) => id.slice(5));
  const copies = new Map();
  const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`);

  function privateCopy(name, shared) {
    if (!copies.has(name)) {
      const folder = `${plan.output}/private-${answerer}-${copies.size}`;
      copies.set(name, `${folder}/${basename(shared)}`);
      busily(() => {
        mkdirSync(folder, { recursive: true });
        if (existsSync(shared)) cpSync(shared, copies.get(name), { recursive: true });
      });
    }
    return copies.get(name);
  }

  // Notes the path, and gives the one to use for it.
  function placed(path, writes) {
    const given = path?.protocol === "file:" ? decodeURIComponent(path.pathname) : path;
    if (isBusy || typeof given !== "string") return path;
    const whole = resolve(given);
    if (/^\/(dev\/(null|std|tty)|proc\/)/.test(whole) || isWithin(whole, plan.output)) return path;
    const [mark, folder] = Object.entries(folders).find(([, at]) => isWithin(whole, at)) ?? ["", ""];
    const name = mark + whole.slice(folder.length);
    if (writes && name !== mark) {
      note(siteOf("path", name.replace(/^\.\//, ""), { key: name }), { path: given });
    }
    const top = moved.find((one) => isWithin(name, one));
    if (!top) return path;
    const below = name.slice(top.length);
    return privateCopy(top, whole.slice(0, whole.length - below.length)) + below;
  }

  // `writes` says, for each of the function's first arguments, whether it writes that path.
  function hook(name, writes) {
    for (const [owner, one] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) {
      if (!owner[one]) continue;
      wrap(owner, one, (real, args) => {
        const paths = writes(args).map((isWritten, at) => placed(args[at], isWritten));
        return real(...paths, ...args.slice(paths.length));
      });
    }
  }
  for (const name of READS.split(" ")) hook(name, () => [false]);
  for (const name of WRITES.split(" ")) hook(name, () => [true]);
  for (const name of ["copyFile", "cp", "link", "symlink"]) hook(name, () => [false, true]);
  hook("rename", () => [true, true]);
  hook("open", ([, flags]) => [Number(flags) & 3 || (typeof flags === "string" && /[wa+]/.test(flags))]);
  require("node:module").syncBuiltinESMExports();
}
