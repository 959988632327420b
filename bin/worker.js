globalThis.ptxtoolAsModule = true;
require("./ptxtool.js").main.runWorker();
