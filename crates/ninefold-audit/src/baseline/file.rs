//! The baseline on disk: JSON with one sorted entry a line, so that a change is a small diff.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};

use camino::Utf8Path;
use ninefold_model::{Count, Fingerprint, Gravity, Level};
use ninefold_syntax::Source;
use serde::{Deserialize, Serialize};

use crate::Error;

const VERSION: u64 = 1;
const EXPECTED: &str = "a baseline that --update-baseline wrote";

/// For each fingerprint, how many findings there are of each gravity.
pub(super) type Entries = BTreeMap<Fingerprint, BTreeMap<Gravity, usize>>;

/// What every version has, so that a newer one is named as such and not as broken.
#[derive(Deserialize)]
#[serde(expecting = "an object with `version` and `findings`")]
struct Header {
    version: u64,
}

#[derive(Deserialize)]
struct Document {
    findings: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object that describes a finding")]
struct Entry {
    file: String,
    resource: String,
    rule: String,
    topic: String,
    #[serde(with = "LevelName")]
    level: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    measure: Option<Measure>,
    count: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Level", rename_all = "lowercase")]
enum LevelName {
    Note,
    Warning,
    Error,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Measure {
    Unbounded,
    #[serde(untagged)]
    Finite(u64),
}

pub(super) fn parse(source: &Source) -> Result<Entries, Error> {
    let broken = |error| Error::in_json(source, EXPECTED, &error);
    let Header { version } = serde_json::from_str(source.text()).map_err(broken)?;
    if version != VERSION {
        let message = format!(
            "this baseline has version {version}, and this release of ninefold reads version {VERSION}"
        );
        return Err(Error::at(&source.span(0..0), message));
    }
    let document: Document = serde_json::from_str(source.text()).map_err(broken)?;
    let mut entries = Entries::new();
    for Entry { file, resource, rule, topic, level, measure, count } in document.findings {
        let measure = measure.map(|measure| match measure {
            Measure::Unbounded => Count::Unbounded,
            Measure::Finite(count) => Count::Finite(count),
        });
        let alike = entries.entry(Fingerprint { file, resource, rule, topic }).or_default();
        *alike.entry(Gravity { level, measure }).or_default() += count as usize;
    }
    Ok(entries)
}

/// Replaces the file in one step, so that a run which is cut short leaves the old one whole.
pub(super) fn write(path: &Utf8Path, entries: &Entries) -> io::Result<()> {
    let text = render(entries)?;
    let draft = format!("{path}.{}.tmp", std::process::id());
    let mut file = fs::File::create_new(&draft)?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

fn render(entries: &Entries) -> serde_json::Result<String> {
    let mut lines = Vec::new();
    for (fingerprint, alike) in entries {
        for (&Gravity { level, measure }, &count) in alike {
            let Fingerprint { file, resource, rule, topic } = fingerprint.clone();
            let measure = measure.map(|it| it.finite().map_or(Measure::Unbounded, Measure::Finite));
            let count = count.try_into().unwrap_or(u32::MAX);
            let entry = Entry { file, resource, rule, topic, level, measure, count };
            lines.push(format!("\n    {}", serde_json::to_string(&entry)?));
        }
    }
    Ok(format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n", lines.join(",")))
}
