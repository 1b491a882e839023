// Runs `primed check`, marks what it finds on the source, and shows its page beside that.

import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

/** A diagnostic of the JSON result. */
interface Finding {
  severity: "error" | "warning" | "note";
  code: string;
  message: string;
  labels: { message: string; file: string; line: number; column: number }[];
}

/** The command line of a subcommand, as the settings have it. */
export function program(subcommand: string): { command: string; args: string[] } {
  const settings = vscode.workspace.getConfiguration("primed");
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
  const library = settings.get<string[]>("library", []).map((folder) => `--library=${path.resolve(root, folder)}`);
  return { command: settings.get("path", "primed"), args: [subcommand, ...library] };
}

export class Checker {
  private readonly marks = vscode.languages.createDiagnosticCollection("primed check");
  private readonly output = vscode.window.createOutputChannel("primed check");
  /** A mark is about the text that was checked. */
  private readonly edits = vscode.workspace.onDidChangeTextDocument(({ document }) => this.marks.delete(document.uri));
  private panel: vscode.WebviewPanel | undefined;

  async check(file: string, flags: string[]): Promise<void> {
    await vscode.workspace.saveAll(false);
    const folder = await mkdtemp(path.join(tmpdir(), "primed-"));
    const [page, result] = [path.join(folder, "page.html"), path.join(folder, "result.json")];
    const own = vscode.workspace.getConfiguration("primed").get<string[]>("checkArguments", []);
    const target = path.extname(file) === ".cfg" ? [file.replace(/cfg$/, "tla"), `--config=${file}`] : [file];
    try {
      await this.run(path.basename(file), [...target, ...flags, ...own, `--html=${page}`, `--out=${result}`]);
      this.mark(JSON.parse(await readFile(result, "utf8")).diagnostics);
      this.show(path.basename(file), await readFile(page, "utf8"));
    } catch (error) {
      this.output.show(true);
      void vscode.window.showErrorMessage(`primed gave no result: ${(error as Error).message}`);
    } finally {
      await rm(folder, { recursive: true });
    }
  }

  /** A check that is cancelled still reports, as incomplete. */
  private run(name: string, flags: string[]): Thenable<void> {
    const { command, args } = program("check");
    const options = { location: vscode.ProgressLocation.Notification, title: `Checking ${name}`, cancellable: true };
    this.output.clear();
    return vscode.window.withProgress(options, (progress, token) => {
      const child = spawn(command, [...args, ...flags], { stdio: ["ignore", "pipe", "pipe"] });
      token.onCancellationRequested(() => child.kill());
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          this.output.append(text);
          const message = /^progress: (.*)/m.exec(text)?.[1];
          if (message) progress.report({ message });
        });
      }
      return new Promise((resolve, reject) => child.on("close", () => resolve()).on("error", reject));
    });
  }

  private mark(findings: Finding[]): void {
    const { Error, Warning, Information } = vscode.DiagnosticSeverity;
    const marks = findings.flatMap(({ severity, code, message, labels }) =>
      labels
        .filter(({ file }) => path.isAbsolute(file))
        .slice(0, 1)
        .map((label): [vscode.Uri, vscode.Diagnostic[]] => {
          const range = new vscode.Range(label.line - 1, label.column - 1, label.line, 0);
          const level = { error: Error, warning: Warning, note: Information }[severity];
          const mark = new vscode.Diagnostic(range, `${message}\n${label.message}`, level);
          return [vscode.Uri.file(label.file), [Object.assign(mark, { code, source: "primed check" })]];
        }),
    );
    this.marks.clear();
    this.marks.set(marks);
  }

  private show(name: string, page: string): void {
    if (this.panel === undefined) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.panel = vscode.window.createWebviewPanel("primed", name, beside, { enableScripts: true, localResourceRoots: [] });
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.title = `Check of ${name}`;
    this.panel.webview.html = page;
    this.panel.reveal(undefined, true);
  }

  dispose(): void {
    for (const part of [this.marks, this.output, this.edits, this.panel]) part?.dispose();
  }
}
