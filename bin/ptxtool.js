#!/usr/bin/env node
// With nothing left to do, this spares Node taking its heap apart.
process.once("beforeExit", () => process.exit());
require("./load.js").main.run(process.argv.slice(2));
