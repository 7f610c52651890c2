//! Handlers that are long enough for trials to take shortcuts.

use ninefold_model::{Call, Count, Exit, Symptom};

use crate::program::read;

const START: &str = "import boto3\ndb = boto3.client('dynamodb')\n";

fn puts(count: usize, indent: &str) -> String {
    let put = |n| format!("{indent}db.put_item(TableName='t{n}', Item={{'id': event['id']}})\n");
    (0..count).map(put).collect()
}

fn calls(source: &str) -> Vec<Call> {
    let reading = read(&[("app.py", format!("{START}{source}"))]);
    assert!(reading.gaps.is_empty(), "{:?}", reading.gaps);
    reading.calls.unwrap_or_default()
}

#[test]
fn a_thousand_calls_fit_the_budget() {
    assert_eq!(calls(&format!("def handler(event, c):\n{}", puts(1_000, "    "))).len(), 1_000);
}

#[test]
fn each_call_takes_its_own_way() {
    let (caught, bare) = (puts(40, "            "), puts(40, "        "));
    let calls = calls(&format!(
        "def handler(event, c):
    if event['kind']:
        try:
{caught}
        except Exception:
            pass
    else:
{bare}"
    ));
    let swallows = |call: &Call| matches!(call.exits[Symptom::Timeout], Exit::Swallows(_));
    assert_eq!(calls.iter().map(swallows).collect::<Vec<_>>(), [[true; 40], [false; 40]].concat());
}

#[test]
fn an_argument_is_still_the_same_after_a_shortcut() {
    let body = puts(40, "    ");
    let calls = calls(&format!(
        "def save(event, mode):
{body}
def handler(event, c):
    mode = 'a' if event['kind'] else 'b'
    try:
        save(event, mode)
    except Exception:
        save(event, mode)
"
    ));
    let wrappers = &calls[39].wrappers;
    assert_eq!(wrappers[0].attempts.value, Count::Finite(2));
    assert!(wrappers[0].retries_on[Symptom::Timeout]);
}
