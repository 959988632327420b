#!/usr/bin/env node
require("./load.js").main.run(process.argv.slice(2));
