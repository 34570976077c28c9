import * as vscode from "vscode";
import { offer, RESTART, SHOW_LOG } from "./messages";
import type { Server } from "./server";

const SCRIPT = vscode.CodeActionKind.SourceFixAll.append("hflint");
const NOTEBOOK = vscode.CodeActionKind.Notebook.append(SCRIPT.value);
const MESSAGE_MS = 5000;

/** Applies the safe fixes of the active script or notebook. */
export async function fixAll(server: Server): Promise<void> {
  if (!(await server.running())) {
    void offer("hflint's server is not running.", SHOW_LOG, RESTART);
    return;
  }
  const notebook = vscode.window.activeNotebookEditor?.notebook;
  const script = vscode.window.activeTextEditor?.document;
  const documents = notebook ? cellsOf(notebook) : script ? [script] : [];
  const versions = () => documents.map((document) => document.version).join();
  const before = versions();
  const [action] = await actions(documents, notebook ? NOTEBOOK : SCRIPT);
  if (versions() !== before) {
    vscode.window.setStatusBarMessage("hflint: the text changed, so nothing was fixed", MESSAGE_MS);
  } else if (action?.edit) {
    await vscode.workspace.applyEdit(action.edit);
  } else {
    vscode.window.setStatusBarMessage("hflint: no safe fixes here", MESSAGE_MS);
  }
}

/** On saving, VS Code asks only a notebook's first cell for its fixes, and that is often Markdown. */
export function relayNotebookFixes(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(cell, _, { only }) {
      if (isPython(cell) || !only?.contains(NOTEBOOK)) return [];
      const cells = vscode.workspace.notebookDocuments.map(cellsOf);
      return actions(cells.find(([first]) => first === cell) ?? [], NOTEBOOK);
    },
  };
  return vscode.languages.registerCodeActionsProvider({ notebookType: "*" }, provider, {
    providedCodeActionKinds: [NOTEBOOK],
  });
}

/** Any Python cell answers for its whole notebook. */
async function actions(
  documents: vscode.TextDocument[],
  kind: vscode.CodeActionKind,
): Promise<vscode.CodeAction[]> {
  const uri = documents.find(isPython)?.uri;
  if (!uri) return [];
  const start = new vscode.Range(0, 0, 0, 0);
  return vscode.commands.executeCommand("vscode.executeCodeActionProvider", uri, start, kind.value);
}

function cellsOf(notebook: vscode.NotebookDocument): vscode.TextDocument[] {
  return notebook.getCells().map((cell) => cell.document);
}

function isPython(document: vscode.TextDocument): boolean {
  return document.languageId === "python";
}
