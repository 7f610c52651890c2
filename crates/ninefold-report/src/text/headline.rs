//! A route with its result at the right.

use std::io::{self, Write};

use ninefold_model::Level;

use super::style::{self, STRONG, paint};

const WIDTH: usize = 81;

/// As much of the route as fits stands beside the result, and the rest below.
pub(super) fn write(
    route: impl IntoIterator<Item = String>,
    result: &str,
    level: Level,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut lines: Vec<String> = Vec::new();
    for part in route {
        let room = WIDTH - if lines.len() == 1 { result.len() + 2 } else { 0 }.min(WIDTH);
        match lines.last_mut() {
            Some(line) if line.len() + part.len() + 4 <= room => *line += &format!(" <- {part}"),
            Some(_) => lines.push(format!("  <- {part}")),
            None => lines.push(part),
        }
    }
    let first = lines.first().map_or("", String::as_str);
    let gap = " ".repeat(WIDTH.saturating_sub(first.chars().count() + result.len()).max(2));
    writeln!(out, "{}{gap}{}", paint(STRONG, first), paint(style::of_level(level), result))?;
    for line in lines.iter().skip(1) {
        writeln!(out, "{}", paint(STRONG, line))?;
    }
    Ok(())
}
