//! `docs/defaults.md` is made from the tables that counting uses. `NINEFOLD_UPDATE=1` rewrites it.

use std::fmt::Write;
use std::time::Duration;

use ninefold_model::{Obeys, PLATFORM_DEFAULTS, SDK_DEFAULTS, Spoken};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/defaults.md");

fn time(time: Option<Duration>) -> String {
    time.map_or("none".to_owned(), |time| Spoken(time).to_string())
}

fn page() -> Result<String, std::fmt::Error> {
    let mut page = String::from(
        "# AWS's defaults\n\n<!-- Generated from ninefold-model's tables: NINEFOLD_UPDATE=1 cargo test -p ninefold-model -->\n\n\
         What [counting](counting.md) uses where nothing is set. Attempts include the first.\n\n\
         ## SDKs\n\nWaits double from the base shown. The rows for botocore and JavaScript are tested against requests counted from \
         the real SDKs.\nThe others stand in for code that is not read.\n\n\
         | SDK | Releases | Attempts | DynamoDB | Wait | On a throttle | Read timeout | `AWS_MAX_ATTEMPTS` | Source |\n\
         |---|---|---|---|---|---|---|---|---|\n",
    );
    for row in &SDK_DEFAULTS {
        let obeys = match row.obeys_environment {
            Obeys::Always => "obeyed",
            Obeys::ExceptForDynamoDb => "not for DynamoDB",
            Obeys::Never => "ignored",
        };
        let throttle = row.throttle.as_ref().map_or("the same".to_owned(), ToString::to_string);
        let (name, dynamodb) =
            (row.sdk.name(), format!("{}; {}", row.dynamodb_attempts, row.dynamodb_transient));
        let timeout = time(row.read_timeout);
        write!(
            page,
            "| {name} | {} | {} | {dynamodb} | {} ",
            row.applies_to, row.attempts, row.transient
        )?;
        writeln!(page, "| {throttle} | {timeout} | {obeys} | {} |", row.source)?;
    }
    page += "\n`AWS_NEW_RETRIES_2026=true` selects the newer rules from botocore 1.43.3 and JavaScript 3.1048.0.\n\n\
             ## Services\n\nThese were read in AWS's documents, and not measured on an account.\n\n\
             | Hop | Attempts | Retries | Gives up after | Waits for a reply | Source |\n|---|---|---|---|---|---|\n";
    for hop in &PLATFORM_DEFAULTS {
        let [age, wait] = [hop.age, hop.wait]
            .map(|limit| limit.map_or("-".to_owned(), |limit| time(Some(limit))));
        writeln!(
            page,
            "| {} | {} | {} | {age} | {wait} | {} |",
            hop.owner, hop.attempts, hop.retries, hop.source
        )?;
    }
    Ok(page)
}

#[test]
fn the_page_of_defaults_is_current() {
    let page = page().unwrap();
    if std::env::var_os("NINEFOLD_UPDATE").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n"),
        page,
        "run with NINEFOLD_UPDATE=1"
    );
}
