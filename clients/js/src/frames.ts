export interface Frame {
  id?: string;
  /** A ping has none. */
  data?: string;
}

/** Whole server-sent frames, in Perdure's form: LF alone, and one line of data. */
export async function* framesOf(response: Response, onBytes: () => void): AsyncGenerator<Frame> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [frame, unfinished]: [Frame, string] = [{}, ""];
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    onBytes();
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("id: ")) frame.id = line.slice("id: ".length);
      else if (line.startsWith("data: ")) frame.data = line.slice("data: ".length);
      else if (line === "") {
        yield frame;
        frame = {};
      }
    }
  }
}
