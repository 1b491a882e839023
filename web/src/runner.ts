// Gives each request a worker of its own.

import { unpack } from "./packing.ts";
import type { Answer, Answers, Halted, Model, News, Task } from "./protocol.ts";

/** The build puts in the worker's script. */
declare const WORKER: string;
/** `checker.js` defines it. */
declare const PACKED_MODULE: string;

export class Program {
  readonly script = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));
  #module: Promise<WebAssembly.Module> | undefined;

  /** It is compiled when it is first needed. */
  module(): Promise<WebAssembly.Module> {
    const compile = async () => WebAssembly.compile(await unpack(PACKED_MODULE).arrayBuffer());
    return (this.#module ??= compile());
  }
}

/** Runs one request at a time. */
export class Runner {
  #end: ((answer: Halted | null) => void) | undefined;

  constructor(private readonly program: Program) {}

  /** The answer is `null` if another request has taken this one's place. */
  run<T extends Task>(model: Model, task: T, tell: (news: News) => void = () => {}) {
    this.cancel();
    return new Promise<Answers[T["kind"]] | Halted | null>(resolve => {
      let worker: Worker | undefined;
      const end = (answer: Answer | null) => {
        if (this.#end !== end) return;
        this.#end = undefined;
        worker?.terminate();
        resolve(answer as Answers[T["kind"]] | Halted | null);
      };
      const fail = (cause: unknown) => end({ kind: "halted", why: `The browser could not run the checker: ${String(cause)}` });
      this.#end = end;
      this.program.module().then(module => {
        if (this.#end !== end) return;
        worker = new Worker(this.program.script);
        worker.onerror = event => fail(event.message);
        worker.onmessageerror = () => fail("a message was lost");
        worker.onmessage = ({ data }: MessageEvent<Answer | News>) => {
          if (data.kind !== "progress" && data.kind !== "print") end(data);
          else if (this.#end === end) tell(data);
        };
        worker.postMessage({ module, request: { ...model, task } });
      }).catch(fail);
    });
  }

  get isBusy() {
    return this.#end !== undefined;
  }

  stop() {
    this.#end?.({ kind: "halted", why: "You stopped the run." });
  }

  cancel() {
    this.#end?.(null);
  }
}
