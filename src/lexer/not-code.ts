/** A pattern's source, for the quick scans that must pass over what is not code but cannot afford the lexer. */
export const COMMENT_OR_STRING = String.raw`\/\/[^\r\n]*|\/\*[^]*?(?:\*\/|(?![^]))|"[^"\n]*"`;
