// Runs one request on a new instance of the module. These imports are all that the module can reach.

import type { Answer, News, Request } from "./protocol.ts";

const PAGE_BYTES = 2 ** 16;
/** As `checker/.cargo/config.toml` links it. */
const INITIAL_PAGES = 128;
const MOST_PAGES = 2 ** 16;
/** For the stacks and the model. */
const SLACK_BYTES = 128 * 2 ** 20;

function whyTrapped(error: unknown, panic: string | undefined): string {
  const advice = "The `primed` command has no such limit.";
  if (panic !== undefined && !panic.includes("capacity overflow")) return `This is a fault of primed, so please report it: ${panic}`;
  if (/stack|recursion/i.test(String(error))) return `The spec recurses or nests more deeply than the browser's stack allows. ${advice}`;
  // Rust aborts without a panic when it is refused memory.
  if (error instanceof RangeError || /unreachable/i.test(String(error))) return "The run needs more memory than it was allowed, or than the browser would give.";
  return `This is a fault of primed, so please report it: ${String(error)}`;
}

export function serve(module: WebAssembly.Module, request: Request, tell: (news: News) => void): Answer {
  const input = new TextEncoder().encode(JSON.stringify(request));
  let answer: Answer | undefined;
  let panic: string | undefined;
  try {
    // A search keeps to its budget itself. This limit also holds within one step, and leaves room for the allocator's waste.
    const maximum = Math.min(MOST_PAGES, Math.ceil((2 * request.memory + SLACK_BYTES) / PAGE_BYTES));
    const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum });
    // An address past 2 GiB arrives as a negative number.
    const bytes = (start: number, length: number) => new Uint8Array(memory.buffer, start >>> 0, length >>> 0);
    const origin = performance.timeOrigin;
    const page = {
      now: () => origin + performance.now(),
      request_length: () => input.length,
      read_request: (start: number) => bytes(start, input.length).set(input),
      write_message: (start: number, length: number) => {
        const message = JSON.parse(new TextDecoder().decode(bytes(start, length))) as Answer | News | { kind: "panic"; message: string };
        if (message.kind === "panic") panic = message.message;
        else if (message.kind === "progress" || message.kind === "print") tell(message);
        else answer = message;
      },
    };
    (new WebAssembly.Instance(module, { env: { memory }, page }).exports.serve as () => void)();
  } catch (error) {
    return { kind: "halted", why: whyTrapped(error, panic) };
  }
  return answer ?? { kind: "halted", why: whyTrapped("there was no answer", panic) };
}
