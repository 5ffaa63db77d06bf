// The checklist in a mock editor, with the real executable that the variable HANGPROOF names.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { after, test } from "node:test";

import { Editor } from "./editor";

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "hangproof-"));
after(() => {
  fs.rmSync(scratch, { recursive: true });
});

function project(name: string, configurations: string[]): { folder: string; file: string; read: () => string } {
  const folder = path.join(fs.mkdtempSync(path.join(scratch, "a space")), name);
  const file = path.join(folder, ".vscode/launch.json");
  const objects = configurations.map((name) => JSON.stringify({ type: "java", name }));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `// comment\r\n{"configurations": [${objects.join(",")}],}`);
  return { folder, file, read: () => fs.readFileSync(file, "utf8") };
}

void test("a tick adds the agent with the options, and another restores the file", async () => {
  const { folder, read } = project("shop", ["Server", "--help $(a) 'b'"]);
  const original = read();
  const editor = new Editor([folder]);
  editor.settings.set("options", ["--on-hang=throw", "--report", "hangs.jsonl"]);
  assert.deepEqual(await editor.look(), ["[ ] Server", "[ ] --help $(a) 'b'"]);

  await editor.click(1);
  assert.equal(editor.refreshes, 1);
  assert.deepEqual(await editor.look(), ["[ ] Server", "[x] --help $(a) 'b'"]);
  assert.match(read(), /libhangproof\.so=.*on-hang=throw/);
  assert.match(read(), /report=\/.*\/shop\/hangs\.jsonl/);

  await editor.click(1);
  assert.equal(read(), original);
});

void test("quick ticks all count, each in its own folder", async () => {
  const editor = new Editor([project("shop", ["A", "B", "C"]).folder, project("bank", ["A"]).folder]);
  await editor.look();
  await Promise.all([0, 1, 2].map((index) => editor.click(index)));
  assert.deepEqual(await editor.look(), ["[x] A shop", "[x] B shop", "[x] C shop", "[ ] A bank"]);
});

void test("a refused tick is explained and taken back, and the next one works", async () => {
  const { folder, file } = project("shop", ["Server"]);
  const editor = new Editor([folder]);
  await editor.look();
  editor.documents.push({ isDirty: true, uri: { fsPath: file } });
  await editor.click(0);
  editor.documents.pop();
  editor.settings.set("options", ["--aftr=1s"]);
  await editor.click(0);
  assert.match(editor.errors.join("\n"), /has unsaved changes.*\n.*did you mean '--after'/);
  assert.equal(editor.refreshes, 2);
  assert.deepEqual(await editor.look(), ["[ ] Server"]);

  editor.settings.delete("options");
  await editor.click(0);
  assert.deepEqual(await editor.look(), ["[x] Server"]);
});

void test("the view follows the file, and says why it is empty", async () => {
  const { folder, file } = project("shop", []);
  const editor = new Editor([folder]);
  assert.deepEqual(await editor.look(), [".vscode/launch.json has no Java launch configuration."]);

  fs.writeFileSync(file, "{");
  await editor.fileChanges.fire(undefined);
  assert.equal(editor.refreshes, 1);
  assert.match((await editor.look()).join(), /launch\.json is left alone: it is not JSON/);

  editor.settings.set("path", path.join(folder, "missing"));
  assert.match((await editor.look()).join(), /cannot run .*missing \(ENOENT\); install it, or set hangproof\.path/);
});

void test("the manifest declares the view and the command", () => {
  const manifest = JSON.parse(fs.readFileSync(path.join(__dirname, "../../package.json"), "utf8")) as {
    contributes: { views: { debug: { id: string }[] }; commands: { command: string }[] };
  };
  const { views, commands } = manifest.contributes;
  const declared = [...views.debug.map(({ id }) => id), ...commands.map(({ command }) => command)];
  assert.deepEqual(new Editor([]).contributions, declared);
});
