// A thread for one request, so that the page never waits, and can stop it at any moment.

import { serve } from "./instance.ts";
import type { Request } from "./protocol.ts";

onmessage = ({ data }: MessageEvent<{ module: WebAssembly.Module; request: Request }>) => {
  postMessage(serve(data.module, data.request, news => postMessage(news)));
};
