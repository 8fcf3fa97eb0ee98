// Installs PACKAGE into /opt/package and writes /opt/package/start.
// Only this container sees the mirror's credentials, so no package code runs here: install scripts wait for `start`.
const fs = require("fs");
const { spawnSync } = require("child_process");

const root = "/opt/package";
const { PACKAGE, MIRROR, MIRROR_USERNAME, MIRROR_PASSWORD, MIRROR_TOKEN, CA_BUNDLE, HAS_COMMAND } = process.env;
const readJson = (path) => JSON.parse(fs.readFileSync(root + "/" + path));
const quote = (word) => "'" + word.replaceAll("'", "'\\''") + "'";

const settings = ["audit=false", "fund=false", "update-notifier=false", "loglevel=error", "fetch-retries=0"];
const env = { ...process.env, npm_config_userconfig: "/tmp/npmrc" };
if (MIRROR) {
  const registry = MIRROR.endsWith("/") ? MIRROR : MIRROR + "/";
  const scope = registry.replace(/^https?:/, "");
  settings.push("registry=" + registry);
  if (MIRROR_TOKEN) {
    settings.push(scope + ":_authToken=" + JSON.stringify(MIRROR_TOKEN.trim()));
  } else if (MIRROR_USERNAME) {
    const pair = MIRROR_USERNAME.trim() + ":" + (MIRROR_PASSWORD || "").trim();
    settings.push(scope + ":_auth=" + JSON.stringify(Buffer.from(pair).toString("base64")));
  }
}
if (CA_BUNDLE) {
  fs.writeFileSync((env.NODE_EXTRA_CA_CERTS = root + "/ca.pem"), CA_BUNDLE);
}
fs.writeFileSync(env.npm_config_userconfig, settings.join("\n"));

const install = spawnSync("npm", ["install", "--prefix", root, "--ignore-scripts", "--", PACKAGE], { env, stdio: "inherit" });
if (install.status !== 0) {
  console.error(install.error ? install.error.message : "npm install failed");
  process.exit(1);
}

const [name] = Object.keys(readJson("package.json").dependencies);
const { version, bin = {} } = readJson("node_modules/" + name + "/package.json");
const shortName = name.split("/").pop();
const programs = typeof bin === "string" ? { [shortName]: bin } : bin;
// The choice that npx makes, so that a gateway starts what was scanned.
const program = new Set(Object.values(programs)).size === 1 ? Object.keys(programs)[0] : shortName;
if (!HAS_COMMAND && !(program in programs)) {
  console.error("set spec.command to one of the package's programs: " + (Object.keys(programs).join(", ") || "it has none"));
  process.exit(1);
}

const start = ["export PATH=" + root + '/node_modules/.bin:"$PATH"'];
if (CA_BUNDLE) {
  start.push("export NODE_EXTRA_CA_CERTS=" + env.NODE_EXTRA_CA_CERTS);
}
if (Object.values(readJson("package-lock.json").packages).some((entry) => entry.hasInstallScript)) {
  start.push("npm rebuild --prefix " + root + " </dev/null >&2");
}
start.push("exec " + (HAS_COMMAND ? "" : quote(program.split("/").pop())) + ' "$@"');
fs.writeFileSync(root + "/start", start.join("\n") + "\n");
fs.writeFileSync("/dev/termination-log", version);
