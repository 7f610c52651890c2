//! What `fix` does, for programs.

use std::io::{self, Write};

use ninefold_model::{Count, Fix, Left, Recount, Repair};
use serde_json::{Value, json};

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
        "schema_version": 1,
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

fn count(count: Count) -> Value {
    count.finite().map_or("unbounded".into(), Value::from)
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
        "before": count(recount.before),
        "after": count(recount.after()),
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
