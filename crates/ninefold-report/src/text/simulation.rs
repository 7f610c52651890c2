//! A simulation for a terminal: the scenario, the verdict, small plots and the figures.

use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use ninefold_model::{Chain, Level, counted, fold};
use ninefold_sim::{Results, Simulation, Until, Version};

use super::addresses::{Addresses, names_in};
use super::style::{self, FAINT, GOOD, PLAIN, STRONG, paint};
use super::table::{self, Row};
use crate::outage::{self, Curve, Grade};
use crate::wording::{call_name, outline, product, route};

const CHAINS_SHOWN: usize = 6;
const LONGEST_ROUTE: usize = 52;
const COLUMNS: usize = 64;
const MARGIN: usize = 10;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const INKS: [Style; 2] = [AnsiColor::Blue.on_default(), AnsiColor::Magenta.on_default()];

pub fn write_simulation_text(simulation: &Simulation, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", paint(STRONG, &outage::trouble(simulation)))?;
    writeln!(out, "{}\n", paint(FAINT, &outage::circumstances(simulation).join(" ")))?;
    let chains = simulation.versions.iter().flat_map(|version| &version.chains);
    let addresses = Addresses::among(chains.flat_map(|loaded| names_in(&loaded.chain)));
    let compares = simulation.versions.len() > 1;
    for (version, ink) in simulation.versions.iter().zip(INKS) {
        if compares {
            writeln!(out, "{}", paint(ink.bold(), &version.label))?;
        }
        write_chains(simulation, version, &addresses, out)?;
        let style = match outage::grade(&version.runs[0]) {
            Grade::Good => GOOD.bold(),
            Grade::Harmed => style::of_level(Level::Warning),
            Grade::Down => style::of_level(Level::Error),
        };
        writeln!(out, "  {}\n", paint(style, &outage::verdict(simulation, version)))?;
    }
    if simulation.versions[0].runs[0].series.len() > 1 {
        write_plots(simulation, out)?;
    }
    write_figures(simulation, out)?;
    writeln!(out, "\n{}", paint(FAINT, &outage::seeds(&simulation.versions[0].runs)))?;
    for (title, lines) in [("Assumed", &simulation.assumptions), ("Note", &simulation.notes)] {
        if !lines.is_empty() {
            writeln!(out, "\n{}", paint(STRONG, title))?;
        }
        for line in lines {
            writeln!(out, "  - {}", paint(PLAIN, &addresses.shorten(line)))?;
        }
    }
    Ok(())
}

fn write_chains(
    simulation: &Simulation,
    version: &Version,
    addresses: &Addresses,
    out: &mut impl Write,
) -> io::Result<()> {
    let cells =
        |chain: &Chain| [short_route(chain, addresses), call_name(&chain.call), product(chain)];
    let alike = fold(&version.chains, |loaded| cells(&loaded.chain));
    // One event goes to the first chain alone.
    let used = if simulation.scenario.until == Until::Events(1) { 1 } else { alike.len() };
    let mut rows = vec![Row::new(FAINT, ["chain", "call", "attempts", "traffic"])];
    for same in alike.iter().take(used.min(CHAINS_SHOWN)) {
        let [route, call, attempts] = cells(&same[0].chain);
        rows.push(Row::new(PLAIN, [route, call, attempts, outage::traffic(simulation, same)]));
    }
    if let more @ 1.. = used.saturating_sub(CHAINS_SHOWN) {
        rows.push(Row::new(FAINT, [&format!("and {}", counted(more, "more chain")), "", "", ""]));
    }
    table::write(&rows, [0; 4], 2, out)
}

/// Where the names of its links would not fit, their kinds.
fn short_route(chain: &Chain, addresses: &Addresses) -> String {
    let named = addresses.shorten(&route(chain).join(" <- "));
    if named.len() <= LONGEST_ROUTE { named } else { addresses.shorten(&outline(chain)) }
}

fn write_plots(simulation: &Simulation, out: &mut impl Write) -> io::Result<()> {
    let length = outage::plotted_seconds(simulation);
    let height = if simulation.versions.len() > 1 { 2 } else { 3 };
    for curve in outage::curves(simulation).iter().filter(|curve| curve.name != "Concurrency") {
        let plots: Vec<_> =
            simulation.versions.iter().map(|it| columns(&it.runs[0], curve, length)).collect();
        let top = plots.iter().flatten().copied().fold(0.0, f64::max);
        if top == 0.0 {
            continue;
        }
        writeln!(out, "  {}: {}", paint(STRONG, curve.name), paint(FAINT, curve.unit))?;
        for ((plot, ink), version) in plots.iter().zip(INKS).zip(&simulation.versions) {
            for row in (0..height).rev() {
                let block = |value: &f64| {
                    let eighths = (value / top * (height * 8) as f64).round() as usize;
                    BLOCKS[eighths.max(usize::from(*value > 0.0)).saturating_sub(row * 8).min(8)]
                };
                let scale = if row + 1 == height { outage::rounded(top) } else { String::new() };
                let name = if row == 0 && plots.len() > 1 { &version.label } else { "" };
                let bars = format!("{} {name}", String::from_iter(plot.iter().map(block)));
                let axis = paint(FAINT, &format!("{scale:>0$} │", MARGIN - 2));
                writeln!(out, "{axis}{}", paint(ink, bars.trim_end()))?;
            }
        }
    }
    let outage = &simulation.scenario.outage;
    let down = outage.start.as_secs_f64()..outage.end().map_or(length, |end| end.as_secs_f64());
    let mark = |column| {
        let span = column_span(column, length);
        if span.start < down.end && span.end > down.start { '━' } else { '─' }
    };
    let axis = format!("{:>1$}{2}", "└", MARGIN, String::from_iter((0..COLUMNS).map(mark)));
    let end = outage::roughly(Duration::from_secs_f64(length));
    let legend = format!("{:MARGIN$}0{:^2$}{end}", "", "━ the outage", COLUMNS - 1 - end.len());
    writeln!(out, "{}\n{}\n", paint(FAINT, &axis), paint(FAINT, &legend))
}

fn column_span(column: usize, length: f64) -> Range<f64> {
    let width = length / COLUMNS as f64;
    column as f64 * width..(column + 1) as f64 * width
}

/// The highest point in each column, so that no peak is averaged away.
fn columns(run: &Results, curve: &Curve, length: f64) -> Vec<f64> {
    let step = run.step.as_secs_f64();
    let highest = |column| {
        let span = column_span(column, length);
        let first = (span.start / step) as usize;
        let count = ((span.end / step) as usize).saturating_sub(first).max(1);
        let count = if column + 1 == COLUMNS { usize::MAX } else { count };
        run.series.iter().skip(first).take(count).map(curve.value).fold(0.0, f64::max)
    };
    (0..COLUMNS).map(highest).collect()
}

fn write_figures(simulation: &Simulation, out: &mut impl Write) -> io::Result<()> {
    let measures = outage::measures(simulation);
    let width = |version: usize| measures.iter().map(|it| it.figures[version].0.len()).max();
    let mut rows = Vec::new();
    if let [first, second] = &simulation.versions[..] {
        rows.push(Row::new(FAINT, ["", &first.label, &second.label]));
    }
    for measure in &measures {
        let cell = |version: usize| {
            let Some((figure, range)) = measure.figures.get(version) else { return String::new() };
            let range = range.as_ref().map(|range| format!("  ({range})")).unwrap_or_default();
            format!("{figure:>0$}{range}", width(version).unwrap_or_default())
        };
        rows.push(Row::new(PLAIN, [measure.name.to_owned(), cell(0), cell(1)]));
    }
    table::write(&rows, [0; 3], usize::MAX, out)
}
