import * as vscode from "vscode";

import { showChecklist } from "./checklist";

export function activate(context: vscode.ExtensionContext): void {
  context.subscriptions.push(...showChecklist(vscode));
}
