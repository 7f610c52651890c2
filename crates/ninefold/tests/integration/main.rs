//! Runs the real `ninefold` binary on applications, as a user would.

mod adoption;
mod bad_input;
#[cfg(unix)]
mod browser;
mod cases;
mod cdk;
mod checklist;
mod command_line;
mod count_rules;
mod finding_code;
mod fixing;
#[cfg(unix)]
mod html;
mod measured;
mod npm;
mod peers;
mod platform;
#[cfg(target_os = "linux")]
mod probe;
mod project;
mod rule_cases;
mod sdk_upgrade;
mod serverless;
mod simulate;
mod stakes;
mod terraform;
mod workflows;
