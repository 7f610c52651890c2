//! Columns that line up.

use std::io::{self, Write};

use anstyle::Style;

use super::style::paint;
use crate::inert::printable;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Row<const N: usize> {
    pub(super) style: Style,
    pub(super) cells: [String; N],
}

impl<const N: usize> Row<N> {
    pub(super) fn new(style: Style, cells: [impl Into<String>; N]) -> Self {
        Self { style, cells: cells.map(|cell| printable(&cell.into()).into_owned()) }
    }
}

/// Writes indented rows, with column `numbers` to the right and each at least as wide as `least`.
pub(super) fn write<const N: usize>(
    rows: &[Row<N>],
    least: [usize; N],
    numbers: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    let width = |column: usize| {
        rows.iter().map(|row| row.cells[column].chars().count()).fold(least[column], usize::max)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    for row in rows {
        let mut line = String::new();
        for (column, (cell, width)) in row.cells.iter().zip(widths).enumerate() {
            let padding = " ".repeat(width - cell.chars().count());
            line.extend(if column == numbers {
                ["  ", &padding, cell]
            } else {
                ["  ", cell, &padding]
            });
        }
        writeln!(out, "{}", paint(row.style, line.trim_end()))?;
    }
    Ok(())
}
