//! One table, shared with the real Powertools for Python and for TypeScript.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use ninefold_idempotency::store::{Attributes, Dialect, DynamoDb};
use ninefold_idempotency::{Error, Idempotency, Key};
use ninefold_test_servers::{install, isolate};
use serde_json::{Value, json};

use crate::backend::{Backend, TABLE, create_table, dynamodb_client};
use crate::{cache, in_tests, seconds};

struct Powertools {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Powertools {
    fn start(dialect: Dialect, port: u16, table: &Value) -> Self {
        let package = in_tests("powertools");
        let (program, script) = if dialect == Dialect::PowertoolsPython {
            (install::python(cache(), &package), package.join("call.py"))
        } else {
            // Node looks for packages beside the script.
            let script = install::npm(cache(), &package).join("call.mjs");
            std::fs::copy(package.join("call.mjs"), &script).unwrap();
            ("node".into(), script)
        };
        let mut command = isolate(program, port);
        command.arg(script).arg(table.to_string());
        command.envs([("PYTHONUTF8", "1"), ("NODE_NO_WARNINGS", "1")]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Gives the result, or the error's name.
    fn call(&mut self, call: Value) -> Value {
        writeln!(self.process.stdin.as_mut().unwrap(), "{call}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        answer.get("error").unwrap_or(&answer["result"]).clone()
    }
}

impl Drop for Powertools {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Values whose spelling differs among JSON's writers.
fn awkward_values() -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(7);
    let floats: Vec<_> = (0..200)
        .map(|_| f64::from_bits(random.u64(..)))
        .chain((-25..25).flat_map(|power| [1.0, -1.5].map(|digits| digits * 10_f64.powi(power))))
        .filter(|float| float.is_finite())
        .collect();
    let text: String = (0..200).map(|_| random.char(..)).chain('\0'..='\u{a0}').collect();
    vec![
        json!({"b": 1, "a": "é", "C": [1.0, 2]}),
        json!({"10": 1, "9": 2, "01": 3, "-1": 4, "4294967295": 5, "a": {}, "B": [], "_": null, "": 0}),
        json!({"😀": 1, "\u{ff5e}": 2, "É": 3, "z": [{"y": true, "X": false}]}),
        json!([u64::MAX, i64::MIN, 9_007_199_254_740_993_u64, 0.0, -0.0, 0.1, 5e-324]),
        json!(floats),
        json!(text),
        json!(7),
    ]
}

async fn shares_records(dialect: Dialect) {
    let backend = Backend::dynoxide().await;
    let client = dynamodb_client(backend.port());
    let mut theirs = Powertools::start(dialect, backend.port(), &json!({"table_name": TABLE}));
    let store = DynamoDb::new(client.clone(), TABLE).with_dialect(dialect);
    let builder = || Idempotency::builder(store.clone(), "shared").store_timeout(seconds(60));
    let ours = builder().build().unwrap();
    let call = |key: &Value, payload: &Value, result: &Value| json!({"key": key, "payload": payload, "result": result});
    let (result, other) =
        (json!({"id": "é", "items": [1, 2.5, null, {"ok": true}]}), json!("other"));
    let run = async |key: Key, payload: &Value, result: &Value| {
        ours.run(key, payload, async |_| Ok::<_, ()>(result.clone())).await
    };

    for value in awkward_values() {
        let (mine, yours) = (json!(["ours", value]), json!(["theirs", value]));
        run(Key::unscoped(mine.clone()), &value, &result).await.unwrap();
        assert_eq!(theirs.call(call(&mine, &value, &other)), result, "{value}");
        assert_eq!(theirs.call(call(&mine, &other, &other)), "IdempotencyValidationError");

        assert_eq!(theirs.call(call(&yours, &value, &result)), result);
        assert_eq!(
            run(Key::unscoped(yours.clone()), &value, &other).await.unwrap(),
            result,
            "{value}"
        );
        let refused = run(Key::unscoped(yours), &other, &other).await;
        assert!(matches!(refused, Err(Error::DifferentPayload)), "{refused:?}");
    }

    // Each respects the other's live claim. A caller's key is the list of the two.
    let payload = json!(1);
    let meanwhile =
        async |_| Ok::<_, ()>(theirs.call(call(&json!(["acme", "1"]), &payload, &other)));
    let answer = ours.run(Key::new("acme", "1"), &payload, meanwhile).await.unwrap();
    assert_eq!(answer, "IdempotencyAlreadyInProgressError");
    assert_eq!(theirs.call(json!({"key": "live", "payload": 1, "crash": 600_000})), "SystemExit");
    let refused = run(Key::unscoped("live"), &payload, &other).await;
    assert!(matches!(refused, Err(Error::InProgress)), "{refused:?}");

    // Each takes over the other's lapsed claim, and our stale worker is fenced.
    assert_eq!(theirs.call(json!({"key": "lapsed", "payload": 1, "crash": 1})), "SystemExit");
    let patient = builder().wait_for_result(seconds(60)).build().unwrap();
    let takeover =
        patient.run(Key::unscoped("lapsed"), &payload, async |_| Ok::<_, ()>(result.clone()));
    assert_eq!(takeover.await.unwrap(), result);
    let stale = async |_| {
        std::thread::sleep(seconds(2));
        assert_eq!(theirs.call(call(&json!("stale"), &payload, &result)), result);
        Ok::<_, ()>(other.clone())
    };
    let brief = builder().lease(seconds(2)).build().unwrap();
    let late = brief.run(Key::unscoped("stale"), &payload, stale).await;
    assert!(matches!(late, Err(Error::LeaseLost)), "{late:?}");
    assert_eq!(theirs.call(call(&json!("stale"), &payload, &other)), result);

    create_table(&client, "single", &["pk", "sk"]).await;
    let table = json!({
        "table_name": "single", "key_attr": "pk", "sort_key_attr": "sk", "static_pk_value": "all", "data_attr": "out",
    });
    let sort_key = Some(("sk".into(), "all".into()));
    let names =
        Attributes { key: "pk".into(), sort_key, data: "out".into(), ..Attributes::default() };
    let store = DynamoDb::new(client, "single").with_dialect(dialect).with_attributes(names);
    let work = async |_| Ok::<_, ()>(result.clone());
    ours.on(store).run(Key::unscoped("1"), &payload, work).await.unwrap();
    let mut theirs = Powertools::start(dialect, backend.port(), &table);
    assert_eq!(theirs.call(call(&json!("1"), &payload, &other)), result);
}

#[tokio::test]
async fn python_shares_records_in_both_directions() {
    shares_records(Dialect::PowertoolsPython).await;
}

#[tokio::test]
async fn typescript_shares_records_in_both_directions() {
    shares_records(Dialect::PowertoolsTypeScript).await;
}
