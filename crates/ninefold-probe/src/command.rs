//! Probes any program, once and with no trigger.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use crate::endpoint::{Aim, Resources, Script};
use crate::process::{Launch, Scratch};
use crate::stage::{Cue, Stage};
use crate::summary::{self, Expectation};
use crate::{Error, Fault, Measurement, Options, replay};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY_SETTINGS: [&str; 4] =
    ["AWS_MAX_ATTEMPTS", "AWS_RETRY_MODE", "AWS_NEW_RETRIES_2026", "AWS_DEFAULTS_MODE"];

/// `command` is a program and its arguments.
pub fn probe_command(command: &[String], options: &Options) -> Result<Measurement, Error> {
    let launch = Launch {
        command: command.to_vec(),
        folder: ".".into(),
        variables: BTreeMap::new(),
        has_shim: false,
        traces_reads: false,
    };
    let timeout = options.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let mut stage = Stage::new(launch, Scratch::new()?, timeout, Resources::default(), options)?;
    if options.fault == Fault::Replay {
        replay::play(&mut stage, || None)?;
    } else {
        let aim = Aim::blind(options.fault, options.target.as_ref());
        stage.ledger().script = Script::new(aim, options.fault, options.selection);
        stage.play(Cue::default())?;
    }
    let mut measurement = summary::summarize(&mut stage, &Expectation::default());
    measurement.subject = command.join(" ");
    let is_passed = |name| options.environment.iter().any(|(passed, _)| passed == name);
    for name in RETRY_SETTINGS {
        if env::var_os(name).is_some() && !is_passed(name) {
            measurement.notes.push(format!("{name} was not passed on; --env sets a variable."));
        }
    }
    Ok(measurement)
}
