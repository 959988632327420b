// The command is a few bundles, so that a run loads little that it does not need. esbuild's own splitting makes
// dozens of ES modules, which have no code cache. Each bundle exports a table of the modules that the others need,
// and bin/ptxtool.js answers `require("bundle:NAME:PATH")` from it.
//
// A flat bundle sets up all its modules when it is loaded, and V8 can take their constants as such. What is in no
// flat bundle goes to `rest`, where each module is set up when it is first imported.
import { relative, resolve, sep } from "node:path";
import { build } from "esbuild";

const REST = "rest";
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
 * The imports that go through the tables, from `importer specifier` to the module's path. So do a flat bundle's
 * late imports of itself, for which esbuild would make its modules lazy.
 */
function tableImports(graph, homeOf) {
  const found = new Map();
  for (const [from, imports] of graph) {
    for (const { path, original, kind } of imports) {
      if (homeOf(from) !== homeOf(path) || (homeOf(from) !== REST && kind === "dynamic-import"))
        found.set(`${from} ${original}`, path);
    }
  }
  return found;
}

function throughTables(imports, homeOf) {
  const find = ({ importer, path }) => {
    const target = imports.get(`${relative(".", importer).replaceAll(sep, "/")} ${path}`);
    return target && { path: `bundle:${homeOf(target)}:${target}`, external: true };
  };
  return { name: "through tables", setup: (bundler) => bundler.onResolve({ filter: /./ }, find) };
}

/** The names are spelt out: `import *` would make a getter for each of them at start-up. */
async function exportedNames(paths) {
  const { metafile } = await build({ ...DRY_RUN, format: "esm", entryPoints: paths });
  return new Map(Object.values(metafile.outputs).map(({ entryPoint, exports }) => [entryPoint, exports]));
}

async function flatEntry(paths) {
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

function lazyEntry(paths) {
  return `export const modules = { ${paths.map((path) => `"${path}": () => require("./${path}")`)} };`;
}

/** `flat` gives each flat bundle's roots. A module goes to the first that needs it. */
export async function buildSplit(options, entry, flat, folder) {
  const graph = await importGraph(options, entry);
  const closures = Object.entries(flat).map(([name, roots]) => [name, staticClosure(graph, roots)]);
  const homeOf = (path) => closures.find(([, paths]) => paths.has(path))?.[0] ?? REST;
  const imports = tableImports(graph, homeOf);
  const bundle = async (name) => {
    const listed = [...new Set([entry, ...imports.values()])].filter((path) => homeOf(path) === name);
    await build({
      ...options,
      stdin: {
        contents: name === REST ? lazyEntry(listed) : await flatEntry(listed),
        resolveDir: resolve("."),
      },
      outfile: `${folder}/${name}.cjs`,
      plugins: [throughTables(imports, homeOf), ...options.plugins],
    });
  };
  await Promise.all([...Object.keys(flat), REST].map(bundle));
}
