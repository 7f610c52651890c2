//! Each function's seven points, with their evidence.

use std::io::{self, Write};

use ninefold_model::{Checklist, Level, Point, Status, counted};

use super::TextOptions;
use super::style::{self, FAINT, GOOD, PLAIN, STRONG, paint};

const EVIDENCE_SHOWN: usize = 3;

pub(super) fn write(
    checklists: &[Checklist],
    options: TextOptions,
    out: &mut impl Write,
) -> io::Result<()> {
    for Checklist { function, points } in checklists {
        let met = points.iter().filter(|point| point.status() == Status::Met).count();
        let score = format!("{met} of {} met, in {}", points.len(), function.span);
        writeln!(out, "{}  {}", paint(STRONG, function.label()), paint(FAINT, &score))?;
        points.iter().try_for_each(|point| write_point(point, options, out))?;
        writeln!(out)?;
    }
    let is_complete =
        |checklist: &&Checklist| checklist.points.iter().all(|point| point.status() == Status::Met);
    let complete = checklists.iter().filter(is_complete).count();
    writeln!(
        out,
        "Every point is met by {complete} of {}.\n",
        counted(checklists.len(), "function")
    )
}

fn write_point(point: &Point, options: TextOptions, out: &mut impl Write) -> io::Result<()> {
    let status = point.status();
    let style = match status {
        Status::Met => GOOD,
        Status::Unknown => FAINT,
        Status::NotMet => style::of_level(Level::Warning),
    };
    writeln!(out, "  {}  {}", paint(style, &format!("{:7}", status.name())), point.title)?;
    // Only what decides the point is shown, unless everything was asked for.
    let deciding: Vec<_> =
        point.evidence.iter().filter(|evidence| options.all || evidence.status == status).collect();
    let shown = options.at_most(EVIDENCE_SHOWN);
    for evidence in deciding.iter().take(shown) {
        let place =
            evidence.span.as_ref().map(|span| format!("  {}", paint(FAINT, &span.to_string())));
        writeln!(
            out,
            "           - {}{}",
            paint(PLAIN, &evidence.text),
            place.unwrap_or_default()
        )?;
    }
    if deciding.len() > shown {
        writeln!(
            out,
            "{}",
            paint(
                FAINT,
                &format!("           and {} more; --all lists them", deciding.len() - shown)
            )
        )?;
    }
    Ok(())
}
