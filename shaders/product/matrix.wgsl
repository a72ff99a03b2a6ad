// `b` as a matrix.

alias Lines = vec2u;

fn b_lines(start: u32, line: u32) -> Lines { return Lines(start, line); }
fn b_block(lines: Lines, depth: u32) -> Block { return strided_block(true, lines.x, lines.y, depth); }
fn b_turned() -> bool { return params.b_along == 1u; }
fn column_position(column: u32) -> u32 { return column * params.column_step; }
