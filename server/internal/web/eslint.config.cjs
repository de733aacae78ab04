const js = require("@eslint/js");
const globals = require("globals");

const firstRelease = "actions,api,app,contention,dom,editor,entry,export,history,locks,prose,runbook,timeline,words";

module.exports = [
  // Only files that are newer than the first release are linted.
  { ignores: [`**/assets/{${firstRelease}}.js`] },
  js.configs.recommended,
  { files: ["**/assets/*.js"], languageOptions: { globals: globals.browser } },
];
