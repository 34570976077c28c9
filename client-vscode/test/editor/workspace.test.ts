/** Two folders, each with its own selected environment, first untrusted and then trusted. */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { createVSIX } from "@vscode/vsce";
import { OLD_PYTHON, write } from "../files";
import { type Editor, eventually } from "./editor";
import { given, Machine } from "./machine";
import { LISTS } from "./programs";

/** The real one cannot be installed without the Marketplace. This selects by a setting. */
const PYTHON_EXTENSION = {
  "package.json": JSON.stringify({
    publisher: "ms-python",
    name: "python",
    version: "0.0.0",
    engines: { vscode: "^1.91.0" },
    main: "main.js",
    files: ["main.js"],
    activationEvents: ["onLanguage:python"],
    capabilities: { untrustedWorkspaces: { supported: true } },
    contributes: { configuration: { properties: { "python.selected": { scope: "resource" } } } },
  }),
  "main.js": `
    const { workspace } = require("vscode");
    const selected = (folder) => workspace.getConfiguration("python", folder).get("selected");
    const change = new (require("vscode").EventEmitter)();
    workspace.onDidChangeConfiguration((event) => change.fire(event));
    exports.activate = () => ({
      environments: {
        known: [],
        getActiveEnvironmentPath: (folder) => ({ path: selected(folder) ?? "python" }),
        onDidChangeActiveEnvironmentPath: change.event,
      },
    });`,
};

const machine = new Machine();
const python = (folder: string) => machine.at(`${folder}/env/bin/python`);
let editor: Editor;
const restricted = () => editor.page.locator(".statusbar-item", { hasText: "Restricted Mode" });

function makeFolder(name: string, transformers: string): void {
  const site = "env/lib/python3.9/site-packages";
  write(machine.at(name), {
    [`${name}.py`]: LISTS,
    "env/bin/python": OLD_PYTHON,
    "env/pyvenv.cfg": "version = 3.9.18\n",
    [`${site}/transformers/__init__.py`]: "",
    [`${site}/transformers-${transformers}.dist-info/METADATA`]: `Version: ${transformers}\n`,
  });
  select(name, python(name));
}

function select(folder: string, selected: string): void {
  const settings = JSON.stringify({ "python.selected": selected });
  write(machine.at(folder), { ".vscode/settings.json": settings });
}

before(async () => {
  makeFolder("old", "4.57.6");
  makeFolder("new", "5.27.1");
  write(machine.root, {
    "named/python": OLD_PYTHON,
    "both.code-workspace": JSON.stringify({
      folders: [{ path: "old" }, { path: "new" }],
      settings: { "hflint.serverPython": machine.at("named/python") },
    }),
  });
  machine.installPython();
  const [cwd, packagePath] = [machine.at("python-extension"), machine.at("python.vsix")];
  write(cwd, PYTHON_EXTENSION);
  const lenient = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({ cwd, packagePath, ...lenient });
  await machine.start([given("HFLINT_VSIX"), packagePath], []);
  editor = await machine.open("workspace", "both.code-workspace");
});

afterEach(({ name }) => editor.screenshot(name));

after(() => machine.stop());

test("an untrusted workspace is checked, and none of its programs is started", async () => {
  await restricted().waitFor();
  await editor.open("old.py");
  await editor.expectStatus(/hflint: transformers 4.57.6/);
  assert.equal(machine.servers().length, 1);
  for (const program of [python("old"), python("new"), machine.at("named/python")]) {
    assert.ok(!existsSync(`${program}.ran`), `${program} was started`);
  }
});

test("each folder follows its own selection with no restart", async () => {
  await editor.open("new.py");
  await editor.expectStatus(/hflint: transformers 5.27.1/);
  select("new", python("old"));
  await editor.expectStatus(/hflint: transformers 4.57.6/);
  assert.equal(machine.servers().length, 1);
});

test("once trusted, a selected Python that is too old is tried, and still analysed", async () => {
  await editor.command("Workspaces: Manage Workspace Trust");
  const buttons = editor.page.locator(".workspace-trust-editor .monaco-button");
  await buttons.filter({ hasText: /^Trust/ }).first().click();
  await restricted().waitFor({ state: "hidden" });
  await editor.page.getByRole("button", { name: "Close Modal Editor" }).click();
  await editor.command("hflint: Restart Server");
  await eventually(() => {
    assert.equal(machine.servers().length, 2);
  });
  await editor.open("old.py");
  await editor.expectStatus(/hflint: transformers 4.57.6/);
  assert.ok(existsSync(`${python("old")}.ran`));
  assert.ok(!existsSync(machine.at("named/python.ran")));
});
