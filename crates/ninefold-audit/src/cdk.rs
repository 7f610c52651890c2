//! Finds what `cdk synth` wrote, which ignore files nearly always hide.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Gap, GapKind};
use ninefold_syntax::{Files, normalize, parse_json};

pub(crate) const OUTPUT_FOLDER: &str = "cdk.out";
pub(crate) const SETTINGS_FILE: &str = "cdk.json";

/// The templates of a cloud assembly and its stages. Its asset folders hold only code.
pub(crate) fn templates(files: &Files, assembly: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut found = Vec::new();
    let mut folders = vec![assembly.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in files.list(&folder) {
            match path.file_name().unwrap_or_default() {
                name if name.ends_with(".template.json") => found.push(path),
                // The CDK makes no links, and these could lead round in a circle.
                name if name.starts_with("assembly-") && !path.is_symlink() => folders.push(path),
                _ => {}
            }
        }
    }
    found
}

/// The templates of the app that a `cdk.json` describes, or the news that there are none yet.
pub(crate) fn synthesized(files: &Files, settings: &Utf8Path) -> Result<Vec<Utf8PathBuf>, Gap> {
    let (Ok(source), Some(project)) = (files.read(settings), settings.parent()) else {
        return Ok(Vec::new());
    };
    let parsed = parse_json(&source).ok();
    let output =
        parsed.as_ref().and_then(|root| root.get("output")?.as_str()).unwrap_or(OUTPUT_FOLDER);
    let found = templates(files, &normalize(&project.join(output)));
    if !found.is_empty() {
        return Ok(found);
    }
    Err(Gap {
        kind: GapKind::Infrastructure,
        subject: source.shown_as().to_owned(),
        reason: "this CDK app has not been synthesized".to_owned(),
        remedy: Some("run `cdk synth` in its folder".to_owned()),
        span: source.span(0..0),
    })
}

/// Whether a folder is a staged asset, such as `asset.5d1c`.
pub(crate) fn is_asset(name: &str) -> bool {
    name.strip_prefix("asset.")
        .is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
