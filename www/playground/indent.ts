/** Indents WGSL by its braces and brackets, since the package's shaders come without indentation. */
export function indented(wgsl: string): string {
  let depth = 0;
  const lines = wgsl
    .trim()
    .split('\n')
    .map((raw) => {
      const line = raw.trim();
      const code = line.replace(/\/\/.*/, '');
      const own = depth - (/^[})]/.test(code) ? 1 : 0);
      depth += code.split(/[{(]/).length - code.split(/[})]/).length;
      return line && `${'  '.repeat(Math.max(0, own))}${line}`;
    });
  // A blank line follows each function and struct.
  return lines.join('\n').replace(/^}\n+/gm, '}\n\n');
}
