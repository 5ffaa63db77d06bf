// The view of checkboxes. It keeps no state: after every change it shows what launch.json holds.

import * as path from "node:path";
import type * as vscode from "vscode";

import * as cli from "./cli";

/** Passed in, since the module exists only inside VS Code. */
export type Api = typeof vscode;

export interface Entry extends cli.Configuration {
  folder: vscode.WorkspaceFolder;
}

const LAUNCH_FILE = ".vscode/launch.json";

export function showChecklist(api: Api): vscode.ExtensionContext["subscriptions"] {
  const changes = new api.EventEmitter<undefined>();
  const refresh = () => {
    changes.fire(undefined);
  };
  const view: vscode.TreeView<Entry> = api.window.createTreeView("hangproof.configurations", {
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getTreeItem: (entry) => toItem(api, entry),
      getChildren: async () => {
        const { entries, problems } = await readAll(api);
        const hint = entries.length === 0 ? `${LAUNCH_FILE} has no Java launch configuration.` : undefined;
        view.message = problems.join("\n") || hint;
        return entries;
      },
    },
  });

  // Two commands at once would each write the file without the other's change.
  let queue = Promise.resolve();
  const onTick = ({ items }: vscode.TreeCheckboxChangeEvent<Entry>) => {
    for (const [entry, state] of items) {
      queue = queue
        .then(() => toggle(api, entry, state === api.TreeItemCheckboxState.Checked))
        .catch((error: unknown) => void api.window.showErrorMessage(describe(error), { modal: true }));
    }
    return queue.then(refresh);
  };

  const watcher = api.workspace.createFileSystemWatcher(`**/${LAUNCH_FILE}`);
  return [
    changes,
    view,
    watcher,
    view.onDidChangeCheckboxState(onTick),
    watcher.onDidChange(refresh),
    watcher.onDidCreate(refresh),
    watcher.onDidDelete(refresh),
    api.workspace.onDidChangeWorkspaceFolders(refresh),
    api.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("hangproof")) refresh();
    }),
    api.commands.registerCommand("hangproof.refresh", refresh),
  ];
}

async function readAll(api: Api): Promise<{ entries: Entry[]; problems: string[] }> {
  const entries: Entry[] = [];
  const problems = new Set<string>();
  for (const folder of api.workspace.workspaceFolders ?? []) {
    try {
      const configurations = await cli.list(settings(api, folder).executable, folder.uri.fsPath);
      entries.push(...configurations.map((configuration) => ({ ...configuration, folder })));
    } catch (error) {
      problems.add(describe(error));
    }
  }
  return { entries, problems: [...problems] };
}

function toItem(api: Api, entry: Entry): vscode.TreeItem {
  const hasManyFolders = (api.workspace.workspaceFolders?.length ?? 0) > 1;
  const item = new api.TreeItem(entry.name);
  item.description = hasManyFolders && entry.folder.name;
  item.tooltip = entry.flag ?? "Runs without hangproof";
  item.checkboxState = entry.on ? api.TreeItemCheckboxState.Checked : api.TreeItemCheckboxState.Unchecked;
  return item;
}

async function toggle(api: Api, { folder, name }: Entry, on: boolean): Promise<void> {
  const root = folder.uri.fsPath;
  const file = path.join(root, LAUNCH_FILE);
  if (api.workspace.textDocuments.some((document) => document.isDirty && document.uri.fsPath === file)) {
    throw new Error(`hangproof: ${file} has unsaved changes; save it first`);
  }
  const { executable, options } = settings(api, folder);
  await (on ? cli.switchOn(executable, root, name, options) : cli.switchOff(executable, root, name));
}

function settings(api: Api, folder: vscode.WorkspaceFolder): { executable: string; options: string[] } {
  const section = api.workspace.getConfiguration("hangproof", folder);
  return { executable: section.get<string>("path", "") || "hangproof", options: section.get("options", []) };
}

/** It may quote the project's text. So it goes in a modal dialog: a notification would turn `[a](b)` into a link. */
function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
