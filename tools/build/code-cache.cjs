// `node code-cache.cjs <bundle> <arguments>` runs the command once, so that the saved cache holds what that run needs.
const { writeFileSync } = require("node:fs");

globalThis.ptxtoolAsModule = true;
const { bundles, main } = require("../../bin/ptxtool.js");

const [name, ...args] = process.argv.slice(2);
main.run(args).then(() => {
  const { script, cachePath } = bundles.get(name);
  writeFileSync(cachePath, script.createCachedData());
  process.exitCode = 0;
});
