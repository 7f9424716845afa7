// A chosen or dropped file as text. Mirrors read_text in embedded/files.py.

/** Return the text, and the encoding if it had to be assumed. */
async function fileText(file) {
  if (file.size > PAGE_LIMITS.bytes) throw tooLarge();
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  const unicode = decoded(bytes, marked ?? "utf-8");
  const text = unicode ?? (marked ? null : decoded(bytes, "windows-1252"));
  if (text === null || text.includes("\0")) {
    throw new InputError("not text, or in an unknown encoding; save it as CSV in UTF-8");
  }
  return { text, assumed: unicode === null ? "Windows-1252" : null };
}

function decoded(bytes, encoding) {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}
