require("./load.js").main.runWorker();
