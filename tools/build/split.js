// The command is two bundles. `core` is all that a check of plain PTX loads, and `rest` whatever else is imported
// later. esbuild's own splitting makes dozens of ES modules, which have no code cache. Each bundle exports a table
// of the modules that the other needs, and bin/load.js answers `require("core:…")` and `require("rest:…")` from it.
import { relative, resolve, sep } from "node:path";
import { build } from "esbuild";

const DRY_RUN = { outdir: "unwritten", write: false, metafile: true };

/** For each module, by path: what it imports. */
async function importGraph(options, entry) {
  const { metafile } = await build({ ...options, ...DRY_RUN, entryPoints: [entry] });
  return new Map(
    Object.entries(metafile.inputs).map(([path, { imports }]) => [
      path,
      imports.filter(({ external }) => !external),
    ]),
  );
}

function staticClosure(graph, roots) {
  const paths = new Set(roots);
  for (const path of paths)
    for (const { path: next, kind } of graph.get(path)) if (kind !== "dynamic-import") paths.add(next);
  return paths;
}

/**
 * The imports that go through the tables, from `importer specifier` to the module's path. So do the core's late
 * imports of itself, for which esbuild would make every module lazy, at a cost.
 */
function tableImports(graph, core) {
  const found = new Map();
  for (const [from, imports] of graph) {
    for (const { path, original, kind } of imports) {
      if (core.has(from) !== core.has(path) || (core.has(from) && kind === "dynamic-import"))
        found.set(`${from} ${original}`, path);
    }
  }
  return found;
}

function throughTables(imports, core) {
  const find = ({ importer, path }) => {
    const target = imports.get(`${relative(".", importer).replaceAll(sep, "/")} ${path}`);
    return target && { path: `${core.has(target) ? "core" : "rest"}:${target}`, external: true };
  };
  return { name: "through tables", setup: (bundler) => bundler.onResolve({ filter: /./ }, find) };
}

/** The names are spelt out: `import *` would make a getter for each of them at start-up. */
async function exportedNames(paths) {
  const { metafile } = await build({ ...DRY_RUN, format: "esm", entryPoints: paths });
  return new Map(Object.values(metafile.outputs).map(({ entryPoint, exports }) => [entryPoint, exports]));
}

async function coreEntry(paths) {
  const names = await exportedNames(paths);
  const listed = (path, index, write) => names.get(path).map((name) => write(name, `${name}$${index}`));
  const imports = paths.map(
    (path, index) =>
      `import { ${listed(path, index, (name, alias) => `${name} as ${alias}`)} } from "./${path}";`,
  );
  const rows = paths.map(
    (path, index) => `"${path}": () => ({ ${listed(path, index, (name, alias) => `${name}: ${alias}`)} })`,
  );
  return `${imports.join("\n")}\nexport const modules = { ${rows} };`;
}

function restEntry(paths) {
  return `export const modules = { ${paths.map((path) => `"${path}": () => require("./${path}")`)} };`;
}

/** `roots` are the entry of the command, and the modules that it imports later but that belong to the core. */
export async function buildSplit(options, roots, folder) {
  const graph = await importGraph(options, roots[0]);
  const core = staticClosure(graph, roots);
  const imports = tableImports(graph, core);
  const listed = [...new Set([...roots, ...imports.values()])];
  const bundle = (name, contents) =>
    build({
      ...options,
      stdin: { contents, resolveDir: resolve(".") },
      outfile: `${folder}/${name}.cjs`,
      plugins: [throughTables(imports, core), ...options.plugins],
    });
  await Promise.all([
    bundle("core", await coreEntry(listed.filter((path) => core.has(path)))),
    bundle("rest", restEntry(listed.filter((path) => !core.has(path)))),
  ]);
}
