// Starts the language server, and gives it the command that it shows above specs and properties.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { Checker, program } from "./checker";

const CHECK = "primed.check";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const checker = new Checker();
  const check = (uri?: string, flags: string[] = []) => {
    const file = uri === undefined ? vscode.window.activeTextEditor?.document.uri : vscode.Uri.parse(uri);
    return file && checker.check(file.fsPath, flags);
  };
  context.subscriptions.push(checker, vscode.commands.registerCommand(CHECK, check));
  client = new LanguageClient("primed", program("lsp"), {
    documentSelector: [{ scheme: "file", pattern: "**/*.{qnt,tla,cfg}" }],
    initializationOptions: { checkCommand: CHECK },
  });
  await client.start();
}

export function deactivate(): Promise<void> | undefined {
  return client?.stop();
}
