// A mock of the part of VS Code's API that the extension uses.

import assert from "node:assert/strict";
import * as path from "node:path";
import type * as vscode from "vscode";

import { type Api, type Entry, showChecklist } from "../src/checklist";

const TreeItemCheckboxState = { Unchecked: 0, Checked: 1 };

class TreeItem {
  constructor(readonly label: string) {}
}

class EventEmitter<T> {
  private readonly listeners: ((value: T) => unknown)[] = [];

  readonly event = (listener: (value: T) => unknown) => this.listeners.push(listener);

  fire(value: T): Promise<unknown> {
    return Promise.all(this.listeners.map((listener) => listener(value)));
  }
}

export class Editor {
  readonly settings = new Map<string, unknown>([["path", process.env.HANGPROOF]]);
  readonly documents: { isDirty: boolean; uri: { fsPath: string } }[] = [];
  readonly errors: string[] = [];
  readonly fileChanges = new EventEmitter<undefined>();
  readonly contributions: string[] = [];
  refreshes = 0;

  private readonly ticks = new EventEmitter<{ items: [Entry, number][] }>();
  private readonly view = { message: undefined as string | undefined, onDidChangeCheckboxState: this.ticks.event };
  private provider?: vscode.TreeDataProvider<Entry>;
  private shown: Entry[] = [];

  constructor(folders: string[]) {
    const never = new EventEmitter().event;
    const api = {
      EventEmitter,
      TreeItem,
      TreeItemCheckboxState,
      commands: { registerCommand: (id: string) => this.contributions.push(id) },
      window: {
        createTreeView: (id: string, options: vscode.TreeViewOptions<Entry>) => {
          this.contributions.push(id);
          this.provider = options.treeDataProvider;
          this.provider.onDidChangeTreeData?.(() => this.refreshes++);
          return this.view;
        },
        showErrorMessage: (message: string) => this.errors.push(message),
      },
      workspace: {
        workspaceFolders: folders.map((fsPath) => ({ name: path.basename(fsPath), uri: { fsPath } })),
        textDocuments: this.documents,
        getConfiguration: () => ({ get: (key: string, fallback: unknown) => this.settings.get(key) ?? fallback }),
        createFileSystemWatcher: () => ({ onDidChange: this.fileChanges.event, onDidCreate: never, onDidDelete: never }),
        onDidChangeConfiguration: never,
        onDidChangeWorkspaceFolders: never,
      },
    };
    showChecklist(api as unknown as Api);
  }

  /** The view's lines: its message, then `[x] NAME FOLDER` for each item. */
  async look(): Promise<string[]> {
    const provider = this.provider ?? assert.fail("there is no view");
    this.shown = (await provider.getChildren()) ?? [];
    const lines = this.view.message === undefined ? [] : [this.view.message];
    for (const entry of this.shown) {
      const { checkboxState, label, description } = await provider.getTreeItem(entry);
      const box = Number(checkboxState) === TreeItemCheckboxState.Checked ? "[x]" : "[ ]";
      lines.push([box, label, description].filter((part) => typeof part === "string").join(" "));
    }
    return lines;
  }

  /** Clicks a checkbox of the last look. */
  async click(index: number): Promise<void> {
    const entry = this.shown[index] ?? assert.fail("there is no such checkbox");
    await this.ticks.fire({ items: [[entry, TreeItemCheckboxState[entry.on ? "Unchecked" : "Checked"]]] });
  }
}
