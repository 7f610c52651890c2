//! Names inside ARNs, and numbers and times as reports print them.

use std::time::Duration;

use ninefold_model::{Count, FunctionName, Spoken, name_in_arn};

#[test]
fn a_function_is_named_in_every_form() {
    for (text, qualifier) in [
        ("worker", None),
        ("worker:$LATEST", None),
        ("worker:live", Some("live")),
        ("111122223333:function:worker", None),
        ("arn:aws:lambda:eu-west-1:111122223333:function:worker:7", Some("7")),
    ] {
        assert_eq!(FunctionName::parse(text), FunctionName { name: "worker", qualifier });
    }
}

#[test]
fn an_arn_gives_its_resources_name() {
    for text in [
        "jobs",
        "arn:aws:sqs:eu-west-1:111122223333:jobs",
        "https://sqs.eu-west-1.amazonaws.com/111122223333/jobs",
        "arn:aws:states:eu-west-1:111122223333:stateMachine:jobs:live",
        "arn:aws:batch:eu-west-1:111122223333:job-definition/jobs:3",
    ] {
        assert_eq!(name_in_arn(text), "jobs");
    }
}

#[test]
fn counts_and_times_read_as_people_write_them() {
    assert_eq!(
        [0, 999, 1_000, 1_234_567].map(|n| Count::Finite(n).to_string()),
        ["0", "999", "1,000", "1,234,567"]
    );
    let spoken = [25, 1_500, 120_000, 1_800_000, 86_400_000, 345_600_000]
        .map(|ms| Spoken(Duration::from_millis(ms)).to_string());
    assert_eq!(spoken, ["25 ms", "1.5 s", "120 s", "30 min", "24 h", "4 days"]);
}
