// None of these adds a byte order mark.
export const utf16le = (text: string) => Buffer.from(text, "utf16le");
export const utf16be = (text: string) => utf16le(text).swap16();
export const utf32le = (text: string) => Buffer.from(Uint32Array.from(text, (each) => each.codePointAt(0)).buffer);
