//! What `fix` does, for programs.

use std::io::{self, Write};

use ninefold_model::{Fix, Left, Recount, Repair};
use serde_json::{Value, json};

use super::{JsonCount, SCHEMA_VERSION};
use crate::{diff, wording};

pub fn write_repair_json(
    repair: &Repair,
    is_written: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let files = repair
        .rewrites
        .iter()
        .map(|it| json!({"file": it.source.shown_as(), "diff": diff::unified(it)}));
    let document = json!({
        "schema_version": SCHEMA_VERSION,
        "written": is_written && !repair.rewrites.is_empty(),
        "findings": repair.findings,
        "mended": repair.mended,
        "chains": repair.recounts.iter().map(chain).collect::<Value>(),
        "fixes": repair.fixes.iter().map(fix).collect::<Value>(),
        "left": repair.left.iter().map(left).collect::<Value>(),
        "files": files.collect::<Value>(),
    });
    crate::inert::write_document(&document, out)
}

fn chain(recount: &Recount) -> Value {
    let call = &recount.chain.call;
    json!({
        "caller": call.caller.name,
        "file": call.caller.span.source().shown_as(),
        "route": wording::route(&recount.chain).join(" <- "),
        "service": call.service,
        "operation": call.operation,
        "assumed": recount.chain.is_assumed(),
        "before": JsonCount(recount.before),
        "after": JsonCount(recount.after()),
    })
}

fn fix(fix: &Fix) -> Value {
    json!({
        "rule": fix.rule,
        "resource": fix.subject.label(),
        "file": fix.subject.span.source().shown_as(),
        "reason": fix.reason,
        "changes": fix.steps,
    })
}

fn left(left: &Left) -> Value {
    json!({
        "rule": left.rule,
        "level": left.level.name(),
        "resource": left.subject.label(),
        "file": left.span.source().shown_as(),
        "line": left.span.line(),
        "message": left.message,
        "reason": left.why.reason,
        "by_hand": left.why.steps,
    })
}
